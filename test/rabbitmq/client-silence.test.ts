import '../faults/silence.test.js';
