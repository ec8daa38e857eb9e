import { parseExactJson } from '#conventions';

/** Reads an answer that is a line of JSON after another, as they come. */
export async function readLines<Line>(response: Response, onLine: (line: Line) => void): Promise<void> {
  const reader = (response.body as ReadableStream<BufferSource>).pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (rest + chunk.value).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) if (line) onLine(parseExactJson(line) as Line);
  }
}
