import '../faults/broker-trouble.test.js';
