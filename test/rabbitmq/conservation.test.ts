import '../conservation/conservation.test.js';
