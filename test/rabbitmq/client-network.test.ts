import '../faults/network.test.js';
