import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

export interface Scratch {
  dir: string;
  /** Writes a file below the folder and returns its path. */
  file(name: string, content: string | Uint8Array): string;
}

/** A folder that lasts as long as the running test. */
export function scratch(): Scratch {
  const dir = mkdtempSync(join(tmpdir(), 'ddbload-test-'));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  return {
    dir,
    file(name, content) {
      const path = join(dir, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, content);
      return path;
    },
  };
}
