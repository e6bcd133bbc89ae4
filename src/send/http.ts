/** Hears exactly once how a request ended. Headers are names and values in turn. */
export interface Listener {
  answered(status: number, headers: string[], body: Buffer): void;
  failed(error: Error): void;
}

export interface Http {
  /** Fails with an error named `Timeout` after `timeoutMs` without an answer. */
  post(headers: string[], body: Buffer, timeoutMs: number, listener: Listener): void;
}
