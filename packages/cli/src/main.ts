#!/usr/bin/env node
import { run } from './program.js';

// A reader such as `head` has seen enough. Nothing is acknowledged until it is written, so no message goes with it.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

// A broker whose log has lost its reader keeps serving.
process.stderr.on('error', () => {});

void run(process.argv.slice(2));
