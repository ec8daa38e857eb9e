export { canShareBatch, isBatch, packBatch, unpackBatch } from './batch.js';
export { type Compression, compress, decompress, isCompressed } from './compression.js';
export { type ConversionOptions, DefaultMessageConverter, type MessageConverter } from './converter.js';
export { MessageType, type PayloadType, typeIdOf } from './payload-type.js';
export { itemIdIn, typeIdIn } from './type-headers.js';
export { TypeRegistry } from './type-registry.js';
export { createValidator, type Validator } from './validation.js';
