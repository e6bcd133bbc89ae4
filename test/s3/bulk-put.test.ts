// `load --via bulk-put`, against a real S3 server and a fake of DynamoDB's bulk operations.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { load, type Progress } from '../../src/index.js';
import { FakeBulkOperations } from '../support/bulk-operations.js';
import { endedWith, readLines, toCsv, toNdjson, until } from '../support/cli.js';
import { ControlPlane } from '../support/control-plane.js';
import { database } from '../support/database.js';
import { Faulty } from '../support/faulty.js';
import { times } from '../support/random.js';
import { s3Front, serverForFile } from './support.js';

const server = await serverForFile();

const ROWS = times(40, (i) => ({ id: `k${i}`, qty: i }));
const OLD = times(20, (i) => ({ id: `k${i}`, qty: i < 10 ? i : -1 }));
const NEIGHBOUR = 'staging/someone-elses.txt';

async function setUp(rows: unknown[] = ROWS) {
  const db = await database();
  const front = await new Faulty(db.url).listen();
  const fake = new FakeBulkOperations(front, db.client, server.client);
  const Bucket = await server.bucket({ [NEIGHBOUR]: 'kept' });
  const stateDir = join(db.dir, 'state');
  const staging = `s3://${Bucket}/staging`;
  const input = db.file('rows.ndjson', toNdjson(rows));
  db.cli.env = { AWS_ENDPOINT_URL: front.url };
  const where = ['-t', db.table, '--state-dir', stateDir];
  const via = [...where, '--via', 'bulk-put', '--staging', staging];
  const objects = async () => (await server.client.listObjectsV2({ Bucket })).Contents!.map(({ Key }) => Key);
  const records = () => readdirSync(stateDir).filter((name) => /^bulk-put-.*json$/.test(name));
  return {
    ...db,
    ...{ front, fake, input, staging, stateDir, where, via, objects, records },
    words: ['load', input, ...via],
    async expectNothingLeft() {
      expect(await objects()).toEqual([NEIGHBOUR]);
      expect(records()).toEqual([]);
    },
  };
}
type World = Awaited<ReturnType<typeof setUp>>;

/** Starts the load, and returns once its operation has processed 5 lines and is waiting. */
async function startAndPause({ cli, words, fake, front }: World) {
  fake.pauseAfter = 5;
  const started = cli.start(words);
  await until(() => fake.operations[0]?.ProcessedItemCount === 5 && front.count('DescribeBulkOperation') > 0);
  return started;
}

describe('an operation that completes', () => {
  test('gets the last row of each key, and leaves nothing staged', async () => {
    const rows = [...ROWS, { id: 'k3', qty: 333 }];
    const { cli, words, fake, front, expectItems, expectNothingLeft } = await setUp(rows);
    const { summary } = await cli.run([...words, '--rate', 2000]);
    await expectItems(rows);
    expect(summary.rows).toMatchObject({ read: 41, written: 40, superseded: 1 });
    expect(summary.bulkPut).toMatchObject({ items: 40, status: 'COMPLETED', isPriceUnconfirmed: true });
    expect(summary.dollars).toBeCloseTo((40 * 0.1) / 2 ** 20, 10);
    expect(fake.lines).toHaveLength(40);
    expect(fake.operations).toMatchObject([{ MaxWriteRequestUnits: 2000, PerformanceTier: 'STANDARD' }]);
    expect(front.count('BatchWriteItem')).toBe(0);
    await expectNothingLeft();
  });

  test('gets only what differs, is previewed, can be undone, and is not started for nothing', async () => {
    const { cli, words, where, seed, fake, objects, expectItems } = await setUp();
    await seed(OLD);
    const preview = await cli.run([...words, '--dry-run'], { plain: true });
    expect(preview.stdout).toMatch(/20 added, 10 changed.*would write 30 items for about .* unconfirmed/s);
    expect([fake.operations, await objects()]).toEqual([[], [NEIGHBOUR]]);

    expect((await cli.run(words)).summary).toMatchObject({
      added: 20,
      changed: 10,
      rows: { written: 30, skipped: 10 },
    });
    await expectItems(ROWS);
    expect((await cli.run(words)).summary).toMatchObject({ unchanged: 40, bulkPut: { items: 0 } });
    expect(fake.operations).toHaveLength(1);
    await cli.run(['undo', ...where]);
    await expectItems(OLD);
  });

  test('keeps the row that a conditional put would, and skips an item that has changed meanwhile', async () => {
    const rows = [1, 7, 9, 8].map((v) => ({ id: 'a', v })).concat({ id: 'b', v: 1 }, { id: 'c', v: 1 });
    const { cli, words, seed, fake, front, recreate, expectItems } = await setUp(rows);
    front.before = ({ operation }) => operation === 'StartBulkPutItems' && seed([{ id: 'b', v: 5 }]);
    const others = [
      { id: 'b', v: 5 },
      { id: 'c', v: 1 },
    ];
    await seed([{ id: 'a', v: 2 }]);
    const newer = await cli.run([...words, '--if-newer', 'v', '--max-duplicates', 9]);
    expect(newer.summary.rows).toMatchObject({ written: 2, superseded: 1, skipped: 3 });
    await expectItems([{ id: 'a', v: 9 }, ...others]);

    await recreate();
    const inserted = await cli.run([...words, '--mode', 'insert', '--max-duplicates', 9]);
    expect(inserted.summary.rows).toMatchObject({ written: 2, skipped: 4 });
    await expectItems([{ id: 'a', v: 1 }, ...others]);
    expect(fake.lines).toHaveLength(6);
  });

  test('fills a new table from standard input and a transform, with a report', async () => {
    const { cli, via, file, dir, client, fake } = await setUp();
    const twice = file('twice.mjs', 'export default (row) => [row, { ...row, id: row.id + "b" }];');
    const options = ['-t', 'made', '--create-table', '--key', 'id:S', '--transform', twice, '--report', 'run.html'];
    fake.fault = ({ id }) => id.S === 'k7b' && 'refuse';
    const { summary } = await cli.run(['load', '-', ...via.slice(2), ...options], { stdin: toNdjson(ROWS), exit: 3 });
    expect(summary.rejects!.examples).toMatchObject([{ line: 8 }]);
    expect((await client.scan({ TableName: 'made' })).Count).toBe(79);
    expect(readFileSync(join(dir, 'run.html'), 'utf8')).toMatch(/79 rows written/);
  });

  test('does not keep the read capacity that was raised for the comparison', async () => {
    const world = await setUp();
    const plane = await new ControlPlane({ name: world.table, forwardTo: world.front.url }).listen();
    world.cli.env = { AWS_ENDPOINT_URL: plane.url };
    await world.seed(OLD);
    await startAndPause({ ...world, words: [...world.words, '--boost-reads', '500'] });
    await until(() => plane.count('UpdateTable') === 2 && !plane.table.busy);
    expect(plane.table.rcu).toBe(50);
    expect(world.fake.operations[0].BulkOperationStatus).toBe('IN_PROGRESS');
  });

  test('is driven by the library too, from an iterable', async () => {
    const { front, table, staging, stateDir, expectItems, expectNothingLeft } = await setUp();
    const progress: Progress[] = [];
    const options = { table, stateDir, staging, endpointUrl: front.url, via: 'bulk-put' as const };
    const summary = await load({ ...options, input: ROWS.values(), onProgress: (each) => progress.push(each) });
    expect(summary).toMatchObject({ status: 'complete', rows: { written: 40 } });
    expect([...new Set(progress.map(({ phase }) => phase))]).toEqual(['reading', 'staging', 'writing']);
    await expectItems(ROWS);
    await expectNothingLeft();
  });
});

describe('an operation with errors', () => {
  test('has its refused rows listed with their files and lines, beside the invalid ones', async () => {
    const { cli, via, file, fake, items, expectNothingLeft } = await setUp();
    const inputs = [file('a.csv', `${toCsv(ROWS.slice(0, 20))},1\n`), file('b.csv', toCsv(ROWS.slice(20)))];
    fake.fault = ({ id }) => ['k4', 'k25'].includes(id.S) && 'refuse';
    const { summary } = await cli.run(['load', ...inputs, ...via], { exit: 3 });
    expect(summary.rows).toMatchObject({ read: 41, written: 38, rejected: 3 });
    const listed = readLines(summary.rejects!.file).map(({ source, line, code }) => [source.slice(-5), line, code]);
    expect(listed.map(String).sort()).toEqual(['a.csv,22,key', 'a.csv,6,service', 'b.csv,7,service']);
    expect(await items()).toHaveLength(38);
    await expectNothingLeft();
  });

  test('has the rest of an abandoned object rejected, however many rows that is', async () => {
    const rows = times(200, (i) => ({ id: `k${i}`, qty: i }));
    const { cli, words, where, fake, expectItems } = await setUp(rows);
    fake.fault = (_, linesBefore) => linesBefore === 10 && 'abandon';
    const { summary } = await cli.run(words, { exit: 3 });
    // The last line before the fault is in doubt, and is rejected too.
    expect(summary.rows).toMatchObject({ written: 9, rejected: 191 });
    expect(summary.rejects!.examples[0]!.reason).toMatch(/abandoned.*Unable to parse/);
    await cli.run(['load', ...summary.rejects!.rows, ...where]);
    await expectItems(rows);
  });

  test('has the rows of several objects told apart', async () => {
    const rows = times(90, (i) => ({ id: `k${i}`, text: 'x'.repeat(390_000) }));
    const { cli, words, fake } = await setUp(rows);
    fake.fault = ({ id }) => Number(id.S.slice(1)) % 9 > 0 && 'refuse';
    const { summary } = await cli.run(words, { exit: 3 });
    const refusedLines = times(90, (i) => i + 1).filter((line) => line % 9 !== 1);
    expect(readLines(summary.rejects!.file).map(({ line }) => line)).toEqual(refusedLines);
    expect(fake.objectsRead).toBe(2);
  });

  test('counts no row as written if its report is missing, and keeps the output', async () => {
    const { cli, words, fake, objects } = await setUp();
    fake.fault = ({ id }) => id.S === 'k4' && 'refuse';
    fake.withholds = /errors/;
    const { summary } = await cli.run(words, { exit: 1 });
    expect(summary.rows).toMatchObject({ written: 0, unsent: 40 });
    expect(summary.error!.message).toMatch(/does not account for every row/);
    expect((await objects()).join()).toMatch(/manifest-files/);
    expect((await objects()).join()).not.toMatch(/items\/part/);
  });
});

describe('an operation that stops part-way', () => {
  test('fails the run, and the next run writes the rest under the same undo file', async () => {
    const { cli, words, where, seed, fake, expectItems, expectNothingLeft } = await setUp();
    await seed(OLD);
    fake.fault = (_, linesBefore) => linesBefore === 12 && 'fail';
    const { summary } = await cli.run(words, { exit: 1 });
    expect(summary).toMatchObject({ resumable: true, rows: { written: 12, skipped: 10, unsent: 18 } });
    expect(summary.error!.message).toMatch(/failed \(InternalServerError: It broke\)\. It wrote 12 of the 30/);
    await expectNothingLeft();

    fake.fault = () => undefined;
    expect((await cli.run([...words, '--resume'])).summary.rows.written).toBe(18);
    await expectItems(ROWS);
    await cli.run(['undo', ...where]);
    await expectItems(OLD);
  });

  test('is cancelled by SIGINT, and the run says what was written', async () => {
    const world = await setUp();
    const { child, ended } = await startAndPause(world);
    child.kill('SIGINT');
    const { summary, stderr } = endedWith(await ended, 130);
    expect(summary).toMatchObject({ rows: { written: 5, unsent: 35 }, bulkPut: { status: 'CANCELLED' } });
    expect(stderr).toMatch(/wrote 5 of the 40 staged rows, and may have written some of the 35/);
    expect(await world.items()).toHaveLength(5);
    await world.expectNothingLeft();
  });

  test('fails the run if someone else cancels it', async () => {
    const world = await setUp();
    const { ended } = await startAndPause(world);
    world.fake.operations[0].BulkOperationStatus = 'CANCELLING';
    const { summary } = endedWith(await ended, 1);
    expect(summary.rows).toMatchObject({ written: 5, unsent: 35 });
    expect(summary.error!.message).toMatch(/was cancelled/);
  });
});

describe('after kill -9', () => {
  test('the same command reattaches, with its counts, its rejects and its undo file', async () => {
    const world = await setUp([...ROWS, { qty: 1 }]);
    const { cli, words, where, via, file, seed, fake, expectItems } = world;
    await seed(OLD);
    fake.fault = ({ id }) => id.S === 'k30' && 'refuse';
    const { child, ended } = await startAndPause(world);
    child.kill('SIGKILL');
    await ended;

    const other = await cli.run(['load', file('other.ndjson', toNdjson(OLD)), ...via], { exit: 2 });
    expect(other.stderr).toMatch(/A bulk operation.*cancel-bulk-operation --bulk-operation-arn arn:/);
    for (const direct of [['undo'], ['load', 'other.ndjson'], ['sync', 'other.ndjson']])
      expect((await cli.run([...direct, ...where], { exit: 2 })).stderr).toMatch(/A bulk operation is still writing/);
    fake.pauseAfter = Number.POSITIVE_INFINITY;
    const { summary } = await cli.run(words, { exit: 3 });
    expect(summary).toMatchObject({
      added: 20,
      changed: 10,
      rows: { read: 41, written: 29, skipped: 10, rejected: 2 },
    });
    expect(readLines(summary.rejects!.file).map(({ line }) => line)).toEqual([31, 41]);
    expect(fake.operations).toHaveLength(1);
    await world.expectNothingLeft();
    await cli.run(['undo', summary.undoFile!, ...where]);
    await expectItems(OLD);
  });

  test('a direct load after the operation has ended makes the same command start afresh', async () => {
    const world = await setUp();
    const { cli, words, where, file, fake, expectItems } = world;
    const { child, ended } = await startAndPause(world);
    child.kill('SIGKILL');
    await ended;
    fake.pauseAfter = Number.POSITIVE_INFINITY;
    await fake.ended();
    await cli.run(['load', file('old.ndjson', toNdjson(OLD)), ...where]);
    expect((await cli.run(words)).summary).toMatchObject({ changed: 10, rows: { written: 10 } });
    await expectItems(ROWS);
    await world.expectNothingLeft();
  });

  test.each([
    ['at once', 0, 2],
    ['when its token has expired', 9 * 3_600_000, 1],
  ])('before the start call was answered, the operation is found %s', async (_, ageMs, startCalls) => {
    const { cli, words, fake, front, stateDir, records, expectItems, expectNothingLeft } = await setUp();
    const { child, ended } = cli.start([...words, '--mode', 'put']);
    fake.onStart = () => child.kill('SIGKILL');
    await ended;
    await fake.ended();
    const path = join(stateDir, records()[0]!);
    const record = JSON.parse(readFileSync(path, 'utf8'));
    expect(record.arn).toBeUndefined();
    record.staged.requestedAt -= ageMs;
    writeFileSync(path, JSON.stringify(record));

    expect((await cli.run([...words, '--mode', 'put'])).summary.rows.written).toBe(40);
    expect([fake.operations.length, front.count('StartBulkPutItems')]).toEqual([1, startCalls]);
    await expectItems(ROWS);
    await expectNothingLeft();
  });

  test.each([
    ['uploading', 'PUT'],
    ['tidying up', 'DELETE'],
  ])('while %s, the next run leaves one operation and no objects', async (_, method) => {
    const { cli, words, fake, expectItems, expectNothingLeft } = await setUp();
    const s3 = await s3Front();
    const { child, ended } = cli.start([...words, '--mode', 'put']);
    s3.fault = (request) => {
      if (request.method !== method || !request.url!.includes('/items/')) return undefined;
      child.kill('SIGKILL');
      return 500;
    };
    expect((await ended).code).toBe('SIGKILL');
    s3.fault = () => undefined;
    expect((await cli.run([...words, '--mode', 'put'])).summary.rows.written).toBe(40);
    expect(fake.operations).toHaveLength(1);
    await expectItems(ROWS);
    await expectNothingLeft();
  });
});

describe('a load is refused', () => {
  test.each([
    [{ mode: 'delete' }, /only puts whole items/],
    [{ mode: 'upsert' }, /only puts whole items/],
    [{ mode: 'insert', noCompare: true }, /Leave out/],
    [{ boost: 100 }, /none of the table's write capacity/],
    [{ local: true }, /embedded table/],
    [{ shard: '0/2' }, /one bulk operation at a time/],
    [{ rate: 500 }, /at least 1024/],
    [{ rate: '50%' }, /at least 1024/],
    [{ staging: 'parts' }, /only from S3/],
    [{ staging: undefined }, /needs/],
  ] as const)('with %j', async (options, message) => {
    const loading = load({ input: 'rows.csv', table: 'items', via: 'bulk-put', staging: 's3://bucket/', ...options });
    await expect(loading).rejects.toMatchObject({ message: expect.stringMatching(message), code: 'usage' });
  });

  test('by the guard, for a global table, and if the start is denied', async () => {
    const { cli, words, seed, front, fake, expectNothingLeft } = await setUp();
    await seed([{ id: 'k1', qty: 1, note: 'would be erased' }]);
    expect((await cli.run(words, { exit: 2 })).summary.error!.code).toBe('guard');

    front.describe = (table) => Object.assign(table, { Replicas: [{ RegionName: 'eu-west-1' }] });
    expect((await cli.run([...words, '--mode', 'put'], { exit: 2 })).stderr).toMatch(/global tables. Leave out --via/);

    front.describe = () => {};
    front.answer = () => undefined;
    front.refuse = ({ operation }) => operation.includes('Bulk') && 'AccessDeniedException';
    expect((await cli.run([...words, '--mode', 'put'], { exit: 2 })).stderr).toMatch(/Grant dynamodb:StartBulkOp/);
    expect(fake.operations).toEqual([]);
    await expectNothingLeft();
  });

  test("for a table in another account, but not for the ARN of one's own", async () => {
    const { cli, words, table, front, objects } = await setUp();
    const byArn = [...words, '-t', `arn:aws:dynamodb:us-east-1:000000000000:table/${table}`, '--dry-run'];
    await cli.run(byArn);
    front.refuse = ({ json }) => json.TableName === table && 'ResourceNotFoundException';
    expect((await cli.run(byArn.slice(0, -1), { exit: 2 })).stderr).toMatch(/from the table's own account/);
    expect(await objects()).toEqual([NEIGHBOUR]);
  });

  test('while an operation from elsewhere writes to the table', async () => {
    const world = await setUp();
    await startAndPause(world);
    const { stderr } = await world.cli.run([...world.words, '--state-dir', 'elsewhere'], { exit: 2 });
    expect(stderr).toMatch(/A bulk operation is still writing/);
    expect(world.front.count('StartBulkPutItems')).toBe(1);
  });
});
