// Gathers a run's undo entries while it compares, and puts the file in its place before the first write.
import { promisify } from 'node:util';
import { gzip, gzipSync } from 'node:zlib';
import type { Chunk } from '../../../encode/chunk.js';
import { DIGEST_WORDS } from '../../../encode/item/digest.js';
import { type LastRun, LastRuns } from '../../../ledger/last-runs.js';
import { packHeader, UNDO_FILE, type UndoEntry, writeEntry } from '../../../ledger/undo-file.js';
import type { SendingJob } from '../../../pipeline/job.js';
import { encodeInput } from '../../../pipeline/passes.js';
import { ByteWriter } from '../../../util/bytes.js';
import { absolute, withSuffix } from '../../../util/files/location.js';
import { ScratchFile } from '../../../util/files/scratch-file.js';
import { plural } from '../../../util/text.js';
import { undoHash } from '../job-identity.js';
import { openUndoFile, readUndoHeader } from '../undo-input.js';

/** Of text, for each member of the gzip file. */
const MEMBER_BYTES = 1 << 20;
/** A buffer that holds a whole member lets zlib's thread finish without waiting for this one. */
const GZIP = { level: 1, chunkSize: MEMBER_BYTES / 2 };
/** Beyond this many members in the background, this thread compresses too, which bounds their memory. */
const MOST_PACKING = 12;

export const lastRunsOf = ({ run, table }: SendingJob): LastRuns =>
  new LastRuns(run.store, table, run.settings.shard?.index);

/** Where --undo-file says. Shards that take their index from the engine all have the same command line. */
export async function chosenUndoFile({ run }: SendingJob): Promise<string | undefined> {
  const { undoFile, shard } = run.settings;
  if (!undoFile) return undefined;
  const location = absolute(shard?.isAuto ? withSuffix(undoFile, `-shard${shard.index}`) : undoFile);
  await run.outputs.check(location, UNDO_FILE);
  return location;
}

/** The run of this same job that stopped part-way, if there is one. */
async function unfinishedRun(job: SendingJob, hash: string, chosen: string | undefined): Promise<LastRun | undefined> {
  if (job.newTable) return undefined;
  const last = await lastRunsOf(job).own();
  if (last) {
    const isSame = last.undoFile && last.unfinishedJob === hash && (chosen ?? last.undoFile) === last.undoFile;
    return isSame && (await job.run.files.info(last.undoFile!)) ? last : undefined;
  }
  // On a new machine only the undo file is left. It does not say whether its run finished, but adding to it loses nothing.
  const header = chosen ? await readUndoHeader(job, chosen) : undefined;
  return header?.job === hash ? { startedAt: header.startedAt, undoFile: chosen } : undefined;
}

/** Knows a stream again by its rows. Sums do not depend on where the chunks begin and end. */
class StreamDigest {
  readonly #sums = new Int32Array(DIGEST_WORDS);

  noteInput(chunk: Chunk): void {
    for (let at = 0; at < chunk.index.length; at += chunk.stride) {
      for (let word = 0; word < DIGEST_WORDS; word++)
        this.#sums[word]! += chunk.keyWordOf(at, word) + chunk.fingerprintWordOf(at, word);
    }
  }

  get text(): string {
    return this.#sums.join();
  }
}

/** From now on, another run of this job gets an undo file of its own. */
export async function finishUndoFile(job: SendingJob, undoFile: string | undefined): Promise<void> {
  const lastRuns = lastRunsOf(job);
  const last = undoFile && (await lastRuns.own());
  if (last && last.undoFile === undoFile) await lastRuns.record({ ...last, unfinishedJob: undefined });
}

export class UndoRecorder {
  readonly streamDigest = new StreamDigest();
  readonly #text = new ByteWriter();
  /** Resolves once every member so far is in `members`, in order. */
  #packed: Promise<unknown> = Promise.resolve();
  #packing = 0;
  #saved: LastRun | undefined;
  /** How much of `members` is in the undo file. */
  #savedBytes = 0;

  private constructor(
    private readonly members: ScratchFile,
    private readonly chosen: string | undefined,
  ) {}

  static async open(job: SendingJob): Promise<UndoRecorder> {
    const chosen = await chosenUndoFile(job);
    return new UndoRecorder(await ScratchFile.open(job.run.scratch), chosen);
  }

  /**
   * If an earlier run of this job did not finish, this one will add to its undo file, so that one undo reverses both.
   * Returns that file's entries. Call it once the input has been read through.
   */
  async joinEarlierRun(job: SendingJob): Promise<AsyncIterable<Chunk> | undefined> {
    this.#saved = await unfinishedRun(job, undoHash(job, this.streamDigest.text), this.chosen);
    if (!this.#saved) return undefined;
    job.run.notify('This job has run before. This run writes what is left, and adds to the same undo file.');
    return encodeInput((await openUndoFile(job, this.#saved.undoFile!)).job);
  }

  add(entry: UndoEntry): void {
    writeEntry(this.#text, entry);
    if (this.#text.end >= MEMBER_BYTES) this.#pack();
  }

  #pack(): void {
    if (this.#text.end === 0) return;
    const text = this.#text.written;
    const member = this.#packing++ < MOST_PACKING ? promisify(gzip)(Buffer.from(text), GZIP) : gzipSync(text, GZIP);
    this.#text.clear();
    this.#packed = Promise.all([member, this.#packed]).then(([bytes]) => {
      this.#packing--;
      this.members.append(bytes);
    });
    // `save` throws it, before anything is written.
    this.#packed.catch(() => {});
  }

  /** Makes every entry so far durable. A run that changes nothing leaves no undo file, unless one was asked for. */
  async save(job: SendingJob): Promise<void> {
    const { run, target } = job;
    this.#pack();
    await this.#packed;
    const isAskedFor = this.chosen !== undefined && !this.#saved;
    if (this.members.size > this.#savedBytes || isAskedFor) await this.#write(job);
    const undoFile = this.#saved?.undoFile;
    if (undoFile) run.track(() => ({ undoFile, undoCommand: target.commandLine('undo', undoFile) }));
  }

  /** The file is replaced in one step, so a kill leaves either the old one or the new. */
  async #write(job: SendingJob): Promise<void> {
    const { run, table, input } = job;
    const { files } = run;
    const lastRuns = lastRunsOf(job);
    const startedAt = this.#saved?.startedAt ?? new Date().toISOString();
    const undoFile = this.#saved?.undoFile ?? this.chosen ?? lastRuns.newUndoFile(startedAt);
    const hash = undoHash(job, this.streamDigest.text);
    const draft = await files.openDraft(undoFile);
    try {
      if (this.#saved) for await (const block of files.read(undoFile)) await draft.write(block);
      else {
        const [first, ...others] = input.sources.map(({ name }) => name);
        const inputName = others.length > 0 ? `${first} and ${plural(others.length, 'other file')}` : (first ?? '');
        await draft.write(packHeader({ table: table.name, tableId: table.id, startedAt, input: inputName, job: hash }));
        await this.#keepPrevious(job, undoFile);
      }
      for await (const block of this.members.blocks(this.#savedBytes)) await draft.write(block);
      await draft.finish();
    } finally {
      await draft.discard();
    }
    this.#savedBytes = this.members.size;
    this.#saved = { startedAt, undoFile, unfinishedJob: hash };
    await lastRuns.record(this.#saved);
    await lastRuns.removeOldUndoFiles();
  }

  /** Another run's undo file of the same name may hold the only copy of its items. */
  async #keepPrevious({ run }: SendingJob, undoFile: string): Promise<void> {
    if (!this.chosen || !(await run.files.info(undoFile))?.size) return;
    const previous = withSuffix(undoFile, '.previous');
    await run.outputs.check(previous, UNDO_FILE);
    await run.files.move(undoFile, previous);
    run.notify(`${undoFile} was from an earlier run, and is now ${previous}.`);
  }

  finish(job: SendingJob): Promise<void> {
    return finishUndoFile(job, this.#saved?.undoFile);
  }
}
