import { vi } from 'vitest';

// Test files share processes, which halves the time to load them. Each still gets modules of its own, since type ids,
// contract names and signal hooks are kept for a whole process.
vi.resetModules();
process.removeAllListeners('uncaughtExceptionMonitor');
