// Works out what each key's rows will do to its item, and tells the counts, the guard and the undo file.
import { sameItem } from '../../../encode/item/difference.js';
import { Fingerprinter, NO_ITEM } from '../../../encode/item/fingerprint-text.js';
import { RowSet } from '../../../ledger/row-set.js';
import { parseEntry, type UndoEntry } from '../../../ledger/undo-file.js';
import type { Action } from '../../../table/requests/action.js';
import { afterWrite, createsRowAsItIs, leavesEqualItem, replacesItem } from '../../../table/requests/effect.js';
import { Changes, ItemComparer, type ItemText, parseItem } from './changes.js';
import type { CutFeed } from './cut-feed.js';
import type { Guard } from './guard.js';
import type { ComparedRow, KeyGroup } from './key-groups.js';
import type { UndoRecorder } from './undo-recorder.js';

/** An undo entry knows this many states of its item. After a kill at any other, undo leaves that item and lists it. */
const MOST_STATES = 1000;

const NO_ITEM_BYTES = Buffer.from(NO_ITEM);
const isDelete = ({ fingerprint }: ComparedRow) => fingerprint.equals(NO_ITEM_BYTES);

interface Listeners {
  cutFeed?: CutFeed;
  guard?: Guard;
  undo?: UndoRecorder;
}

export class Outcomes {
  readonly changes = new Changes();
  /** The rows that would change nothing. */
  readonly needless = new RowSet();
  /** The rows that would change their item, only for a later row to change it again. */
  readonly overtaken = new RowSet();
  /** How many keys have an item. */
  found = 0;
  /** How many keys have no item, and get none. */
  notFound = 0;
  readonly #fingerprints = new Fingerprinter();
  readonly #comparer = new ItemComparer();

  constructor(
    private readonly action: Action,
    private readonly listeners: Listeners,
  ) {}

  /** Takes the rows that were found equal to their items by fingerprint. */
  addMatches(rows: RowSet): void {
    this.needless.addAll(rows);
    this.changes.unchanged += rows.size;
    this.found += rows.size;
  }

  add(group: KeyGroup): void {
    const { action } = this;
    const { rows, stored } = group;
    const row = rows[0]!;
    if (stored) this.found++;
    const isSimple = rows.length === 1 && !isDelete(row) && !this.listeners.cutFeed?.mayBeCut(row.source, row.ordinal);
    // The commonest cases need no parsing.
    if (isSimple && leavesEqualItem(action) && stored?.isSameStretch(row.item)) this.#leave(group);
    else if (isSimple && (stored ? replacesItem(action) : createsRowAsItIs(action)))
      this.#conclude(group, row.item, [row.fingerprint]);
    else this.#apply(group);
  }

  #leave({ rows, stored }: KeyGroup): void {
    if (stored === undefined) this.notFound++;
    else this.changes.unchanged++;
    for (const { source, ordinal } of rows) this.needless.add(source, ordinal);
  }

  /** Applies the rows one at a time, as the table will. */
  #apply(group: KeyGroup): void {
    const { rows, stored } = group;
    const { cutFeed, undo } = this.listeners;
    const before = stored && parseItem(stored);
    const states: UndoEntry['left'] = [];
    let item = before;
    let isCut = false;
    let lastApplied: ComparedRow | undefined;
    for (const row of rows) {
      const written = parseItem(row.item);
      const next = isDelete(row) ? undefined : afterWrite(this.action, item, written);
      const changesNothing = sameItem(item, next);
      // A cut can be what makes a row look too old for --if-newer.
      const cutMatters = !changesNothing || this.action.ifNewer !== undefined;
      if (cutMatters && before && next && cutFeed?.isCut(row, written, before)) isCut = true;
      else if (changesNothing) this.needless.add(row.source, row.ordinal);
      else {
        if (lastApplied) this.overtaken.add(lastApplied.source, lastApplied.ordinal);
        lastApplied = row;
        item = next;
        if (undo) states.push(next === written ? row.fingerprint : this.#fingerprints.of(next && JSON.stringify(next)));
      }
    }
    if (item !== before) this.#conclude(group, item && JSON.stringify(item), states);
    else if (!isCut) this.#leave(group);
  }

  /** `after` is the item that the key's rows leave. `states` has its fingerprint, after those on the way to it. */
  #conclude(group: KeyGroup, after: ItemText | undefined, states: UndoEntry['left']): void {
    const { rows, stored } = group;
    const { key } = rows[0]!;
    if (stored && after) {
      const changes = this.#comparer.changes(stored, after);
      // Rows that change an item and then change it back are not written either.
      if (changes.length === 0) {
        this.#leave(group);
        return;
      }
      this.changes.changeItem(key, stored, after, changes);
      this.listeners.guard?.noteChange(rows.at(-1)!, stored, after, changes);
    } else if (after) this.changes.addItem(key, after);
    else this.changes.deleteItem(key, stored!);
    this.#record(group, states);
  }

  #record({ rows, stored, earlierEntry }: KeyGroup, states: UndoEntry['left']): void {
    const entry: UndoEntry = { key: rows[0]!.key, before: stored, left: states };
    const earlier = earlierEntry === undefined ? undefined : parseEntry(earlierEntry);
    // An item that the unfinished run left half-way must go back to what it was before that run.
    if (earlier?.left.includes(this.#fingerprints.of(stored))) {
      entry.before = earlier.before;
      entry.left = [...earlier.left, ...states];
    }
    if (entry.left.length > MOST_STATES) entry.left = entry.left.slice(-MOST_STATES);
    this.listeners.undo?.add(entry);
  }
}
