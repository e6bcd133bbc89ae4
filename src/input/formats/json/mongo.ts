// Tells the user that a file has MongoDB's wrappers. The reader converts them wherever they are, and checks their exact shape.
import { QUOTE } from '../../../util/bytes.js';
import { isSought, noticeOf } from '../../dialects.js';
import type { JsonLayout, Reading } from '../../layout.js';
import { type Detected, noticeOnSight } from '../text-format.js';

const DOLLAR = 0x24;
/** Text that is full of dollar signs must not slow the reading. */
const MOST_LOOKS_PER_CHUNK = 64;
const LOOK_BYTES = 200;
const OBJECT_ID = /\{\s*"\$oid"\s*:\s*"[\da-f]{24}"\s*\}/i;
const OTHER_WRAPPERS = [
  /\{\s*"\$date"\s*:\s*"[\d-]{10}T[\d:.]+(Z|[+-][\d:]+)"\s*\}/,
  /\{\s*"\$number(Int|Long|Double|Decimal)"\s*:\s*"[-\d]/,
  /\{\s*"\$binary"\s*:\s*(\{\s*"(base64|subType)"|"[^"]*"\s*,\s*"\$type")/,
  /\{\s*"\$uuid"\s*:\s*"[\da-f-]{36}"/,
];

const hasWrapper = (text: string) => OBJECT_ID.test(text) || OTHER_WRAPPERS.some((wrapper) => wrapper.test(text));

function showsWrapper(bytes: Buffer): boolean {
  let at = bytes.indexOf(DOLLAR);
  for (let looks = 0; at >= 0 && looks < MOST_LOOKS_PER_CHUNK; looks++) {
    const startsName = bytes[at - 1] === QUOTE;
    if (startsName && hasWrapper(bytes.toString('latin1', Math.max(0, at - LOOK_BYTES), at + LOOK_BYTES))) return true;
    at = bytes.indexOf(DOLLAR, at + 1);
  }
  return false;
}

export type ValueSpelling = Pick<Detected, 'notices' | 'filters'> & { layout: JsonLayout };

/** How to read JSON that has no type tags. `top` is the start of the file. */
export function plainSpelling(top: string, reading: Reading): ValueSpelling {
  const plain: JsonLayout = { kind: 'json', values: 'plain', wrapper: [] };
  if (!isSought('mongoexport', reading)) return { layout: plain, notices: [] };
  const layout: JsonLayout = { ...plain, variant: OBJECT_ID.test(top) ? 'legacy-mongo' : 'mongo' };
  if (hasWrapper(top)) return { layout, notices: [noticeOf('mongoexport')] };
  return { layout, notices: [], filters: [noticeOnSight(showsWrapper, noticeOf('mongoexport'))] };
}
