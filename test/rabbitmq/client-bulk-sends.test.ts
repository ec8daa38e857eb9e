import '../faults/bulk-sends.test.js';
