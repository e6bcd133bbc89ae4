// Finds the stored item of each key of the input, as cheaply as it can. A Scan settles most keys by their digests alone,
// and keeps the items that seem to differ. BatchGetItem reads whatever is then still unknown.

import type { Chunk } from '../../../encode/chunk.js';
import { keyLabelsOf } from '../../../encode/encoded-rows.js';
import { sameDigest } from '../../../encode/item/digest.js';
import { FINGERPRINT_CHARACTERS, writeFingerprint } from '../../../encode/item/fingerprint-text.js';
import { KEY } from '../../../encode/item/row-index.js';
import { DdbloadError } from '../../../errors.js';
import { recordBytes } from '../../../input/chunker.js';
import { CONTENT, ORDINAL, STORED } from '../../../ledger/key-index.js';
import { Ledger } from '../../../ledger/ledger.js';
import { RowSet } from '../../../ledger/row-set.js';
import type { SendingJob } from '../../../pipeline/job.js';
import { readThrough } from '../../../pipeline/passes.js';
import type { Reader } from '../../../pipeline/reader.js';
import type { ReadMethod } from '../../../summary.js';
import { ITEM_DIGEST_WORDS, type ScanPage, type Scope } from '../../../table/requests/scan-page.js';
import { isAccessDenied } from '../../../table/service-errors.js';
import { asBuffer, ByteWriter, LF, Span } from '../../../util/bytes.js';
import type { Literal } from '../../../util/literal.js';
import { plural } from '../../../util/text.js';
import type { Accounts } from '../accounts.js';
import { type ComparedRow, type KeyGroup, KeyGroups } from './key-groups.js';
import { patienceInUnits, planReading, refuseSlowReading } from './read-plan.js';
import type { Survey } from './survey.js';

const OUT_OF_SCOPE = -1;

const lineOf = (chunk: Chunk, at: number) => new Span(recordBytes(chunk.raw, chunk.recordOf(at)));

/** Wants to know the items that the input does not have. */
export interface MissingItems {
  scope: Scope;
  /** Takes the scanned keys that are in scope, in order, with their number so far. */
  noteKeys(lines: Uint8Array, total: number): void;
  /** Takes the place among those keys of each that no row has. */
  noteMissing(place: number): void;
}

export interface PairingOptions {
  /** Absent if the table is empty. */
  reader: Reader | undefined;
  /** All the rows of a key bear on its item, not only the last. */
  needsEveryRow: boolean;
  missingItems?: MissingItems;
  /** The entries of the undo file that this run adds to. */
  earlierEntries?: AsyncIterable<Chunk>;
  /** A row's `item` is to be its whole line of the input. */
  keepsLines?: boolean;
  /** Called once for each key, but for those in `matches`. */
  visit(group: KeyGroup): void;
}

export class Pairing {
  readonly lastRows = new RowSet();
  /** The last rows whose item has their fingerprint, where the survey trusts that. */
  readonly matches = new RowSet();
  readBy: ReadMethod | undefined;
  /** The last rows whose item must be read by its key. */
  readonly #toGet = new RowSet();
  /** The last rows of the keys that have something waiting in `#groups`. */
  readonly #grouped = new RowSet();
  readonly #groups: KeyGroups;
  readonly #keyLabels: Literal[];
  /** The fingerprint and the key of the row in hand. */
  readonly #rowText = new ByteWriter();
  /** The item that has just been read by its key. */
  readonly #storedText = new ByteWriter();

  constructor(
    private readonly job: SendingJob,
    private readonly survey: Survey,
    private readonly options: PairingOptions,
  ) {
    this.#keyLabels = keyLabelsOf(job.table.key);
    this.#groups = new KeyGroups(job.run, 2 * survey.totals.wireBytes + job.table.sizeBytes);
  }

  /** `accounts` is told how many rows repeat a key. */
  async run(accounts?: Accounts): Promise<void> {
    const { reader, earlierEntries } = this.options;
    const knowsEveryKey = !reader || (await this.#scanIfCheaper(reader));
    const repeats = this.#sortKeys(knowsEveryKey);
    accounts?.countDuplicates(repeats);
    if (this.matches.size === this.lastRows.size) return;
    if (earlierEntries) await this.#noteEarlierEntries(earlierEntries);
    await this.#pairRows();
    await this.#groups.visitAll(this.options.visit);
  }

  /** Returns whether the whole table was scanned. */
  async #scanIfCheaper(reader: Reader): Promise<boolean> {
    const { job, survey } = this;
    const { missingItems } = this.options;
    const { scanLimit, units } = planReading(job, survey, reader.rate, missingItems !== undefined);
    refuseSlowReading(job, survey, reader.rate, units);
    if (scanLimit === undefined) return false;

    this.readBy = 'Scan';
    reader.announce('Scan');
    const maxUnits = missingItems ? scanLimit : Math.min(scanLimit, patienceInUnits(job, survey, reader.rate));
    let keysInScope = 0;
    const visit = (page: ScanPage) => {
      keysInScope = this.#notePage(page, keysInScope);
    };
    try {
      return await reader.scan({ scope: missingItems?.scope, keep: survey.filter.memory, maxUnits }, visit);
    } catch (error) {
      if (isAccessDenied(error) && !missingItems) return false;
      throw error;
    }
  }

  /** Takes the number of keys in scope before the page, and returns that after it. */
  #notePage({ digests, inScope, keys, isKept, items }: ScanPage, keysBefore: number): number {
    let keysInScope = keysBefore;
    const kept = new Span(asBuffer(items));
    let itemStart = 0;
    for (let i = 0; i < inScope.length; i++) {
      const at = i * ITEM_DIGEST_WORDS;
      this.survey.keys.add(digests, at, STORED, inScope[i] ? keysInScope++ : OUT_OF_SCOPE);
      if (!isKept[i]) continue;
      const itemEnd = kept.bytes.indexOf(LF, itemStart);
      this.#groups.addStored(digests, at, kept.part(itemStart, itemEnd));
      itemStart = itemEnd + 1;
    }
    this.options.missingItems?.noteKeys(keys, keysInScope);
    return keysInScope;
  }

  /** Decides for each key where its item is to come from. Returns how many rows repeat a key. */
  #sortKeys(knowsEveryKey: boolean): number {
    const { keys, filter, trustsFingerprints } = this.survey;
    const { needsEveryRow, earlierEntries, missingItems } = this.options;
    const repeats = keys.scan((entries, lastRow, stored, wasRejected, isRepeated) => {
      if (lastRow < 0) {
        const isMissing = stored >= 0 && !wasRejected && entries[stored + ORDINAL] !== OUT_OF_SCOPE;
        if (isMissing) missingItems?.noteMissing(entries[stored + ORDINAL]!);
        return;
      }
      this.lastRows.addEntry(entries, lastRow);
      const hasOtherRows = needsEveryRow && isRepeated;
      const isSame = stored >= 0 && sameDigest(entries, lastRow + CONTENT, entries, stored + CONTENT);
      if (isSame && trustsFingerprints && !hasOtherRows) {
        this.matches.addEntry(entries, lastRow);
        return;
      }
      const wasKept = stored >= 0 && filter.seemsChanged(entries, stored, stored + CONTENT);
      const isAbsent = stored < 0 && knowsEveryKey;
      if (wasKept || hasOtherRows || earlierEntries) this.#grouped.addEntry(entries, lastRow);
      if (!wasKept && !isAbsent) this.#toGet.addEntry(entries, lastRow);
    });
    keys.close();
    return repeats;
  }

  #noteEarlierEntries(entries: AsyncIterable<Chunk>): Promise<void> {
    return readThrough(this.job, entries, (chunk) => {
      for (let at = 0; at < chunk.index.length; at += chunk.stride)
        this.#groups.addEarlierEntry(chunk, at, lineOf(chunk, at));
    });
  }

  #rowAt(chunk: Chunk, at: number): ComparedRow {
    const text = this.#rowText.clear();
    writeFingerprint(text, chunk, at);
    chunk.writeKey(text, at, this.#keyLabels);
    return {
      source: chunk.source,
      ordinal: chunk.ordinalOf(at),
      fingerprint: text.part(0, FINGERPRINT_CHARACTERS),
      key: text.part(FINGERPRINT_CHARACTERS, text.end),
      item: this.options.keepsLines ? lineOf(chunk, at) : chunk.item(at),
    };
  }

  /** Takes a key's last row, and its item if that has just been read. */
  #pair(chunk: Chunk, at: number, stored: Span | undefined): void {
    const row = this.#rowAt(chunk, at);
    if (!this.#grouped.has(chunk, at)) {
      this.options.visit({ rows: [row], stored, earlierEntry: undefined });
      return;
    }
    this.#groups.addRow(chunk, at, row);
    if (stored !== undefined) this.#groups.addStored(chunk.index, at + KEY, stored);
  }

  /** Deals with a row at once, unless its item must be read first. */
  #take(chunk: Chunk, at: number): 'skipped' | undefined {
    if (this.#toGet.has(chunk, at)) return undefined;
    if (!this.lastRows.has(chunk, at)) {
      if (this.options.needsEveryRow) this.#groups.addRow(chunk, at, this.#rowAt(chunk, at));
    } else if (!this.matches.has(chunk, at)) this.#pair(chunk, at, undefined);
    return 'skipped';
  }

  async #pairRows(): Promise<void> {
    const { job, survey } = this;
    const { reader } = this.options;
    const chunks = survey.rows.again(this.matches, { fingerprints: true });
    if (!reader || this.#toGet.size === 0) {
      return readThrough(job, chunks, (chunk) => {
        for (let at = 0; at < chunk.index.length; at += chunk.stride) this.#take(chunk, at);
      });
    }
    refuseSlowReading(job, survey, reader.rate, (survey.totals.getUnits * this.#toGet.size) / survey.totals.rows);
    if (2 * this.#toGet.size > this.lastRows.size || !this.readBy) {
      this.readBy = 'BatchGetItem';
      reader.announce('BatchGetItem');
    }
    const ledger = new Ledger();
    await reader.compare({
      chunks,
      ledger,
      filter: (chunk, at) => this.#take(chunk, at),
      compared: (chunk, at, isSame, stored) => {
        if (isSame) this.#pair(chunk, at, chunk.item(at));
        else this.#pair(chunk, at, stored === undefined ? undefined : this.#storedText.clear().text(stored));
      },
    });
    if (ledger.refusedRows > 0)
      throw new DdbloadError('table', `DynamoDB refused to read ${plural(ledger.refusedRows, 'key')} of the input.`);
  }
}
