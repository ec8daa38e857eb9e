import '../faults/stuck-listeners.test.js';
