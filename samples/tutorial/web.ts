import { NestFactory } from '@nestjs/core';
import { WebModule } from './web.module.js';

const app = await NestFactory.create(WebModule);
app.enableShutdownHooks(); // on SIGTERM, running handlers may finish
await app.listen(3000);
