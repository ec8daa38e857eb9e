import { Logger } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { AppModule } from './app.module';

async function bootstrap(): Promise<void> {
  const app = await NestFactory.create(AppModule);
  // On SIGTERM, this lets the running handlers finish.
  app.enableShutdownHooks();
  await app.listen(process.env.PORT ?? 3000);
  Logger.log(`The service is running at ${await app.getUrl()}`, 'Main');
}

bootstrap().catch((error: NodeJS.ErrnoException) => {
  Logger.error(error.code === 'EADDRINUSE' ? 'The HTTP port is in use. Set PORT to another.' : error, 'Main');
  process.exit(1);
});
