// One descriptor for each command. Help reads these, so a command's own code is loaded only when it runs.
import type { Usage } from '../options/rules.js';
import type { CommandName } from '../options/spec.js';
import type { Run } from '../pipeline/run.js';
import type { Summary } from '../summary.js';

/** How a command's summary is put to a person. */
export interface SummaryText<S extends Summary> {
  /** The lines for standard output. */
  describe(summary: S, isDryRun: boolean): string[] | Promise<string[]>;
  /** How many rejected rows are printed, if more than usual. */
  rejectsShown?: number;
  /** What the rejects file lists, if that is not only rejected rows. */
  rejectsAre?: string;
}

export interface Stages<S extends Summary> {
  /** The command's own fields of the summary, for a run that ends before it has found them. */
  initial?(): Omit<S, keyof Summary> | Partial<S>;
  /** Returns what the command found. What must be known however it ends goes through `run.track`. */
  stages(run: Run): Promise<Partial<S> | undefined>;
}

export interface Command<S extends Summary = Summary> extends Usage {
  about: string;
  examples: string[];
  code(): Promise<Stages<S>>;
  text?(): Promise<SummaryText<S>>;
}

const INPUT: Usage['operand'] = {
  name: 'input',
  syntax: '[input...]',
  help: 'files, folders, globs, s3:// objects or prefixes, ddb://TABLE, or - for standard input',
};

export const COMMANDS = {
  load: {
    name: 'load',
    about: 'write the rows of CSV, JSON, Parquet or Excel files, or of another table, to a table',
    operand: INPUT,
    examples: [
      'ddbload load orders.csv -t orders --types qty=N,gift=BOOL',
      'ddbload load orders.csv -t orders --local --create-table --key id:S --wcu 500',
      "ddbload load 's3://dumps/orders/' -t orders --boost 10000 --resume",
      "ddbload load orders.csv -t app --set 'PK=CUST#{customer}' --set 'SK=ORDER#{id}'",
      'ddbload load ddb://orders --source-region eu-west-1 -t orders-copy --create-table',
    ],
    code: () => import('./load/load.js'),
    text: () => import('./load/text.js'),
  },
  check: {
    name: 'check',
    about: 'find bad rows and hot keys, and estimate the time and cost of a load, without writing',
    operand: INPUT,
    worksOffline: true,
    sharesConfig: true,
    examples: [
      'ddbload check orders.csv -t orders --finish-in 30m',
      'ddbload check orders.csv --key id:S --gsi byCity=city:S --report plan.html',
    ],
    code: () => import('./check/check.js'),
    text: () => import('./check/text.js'),
  },
  verify: {
    name: 'verify',
    about: 'compare the table with the input, and list the items that are missing or differ',
    operand: INPUT,
    sharesConfig: true,
    examples: [
      'ddbload verify orders.csv -t orders --types qty=N,gift=BOOL',
      'ddbload verify --config nightly.json --sample 1%',
    ],
    code: () => import('./verify/verify.js'),
    text: () => import('./verify/text.js'),
  },
  sync: {
    name: 'sync',
    about: 'write only the rows that differ from the table',
    operand: INPUT,
    examples: [
      'ddbload sync feed.ndjson -t products --delete-missing --dry-run',
      "ddbload sync feed.ndjson -t app --delete-missing --scope 'PRODUCT#'",
    ],
    code: () => import('./sync/sync.js'),
    text: () => import('./sync/text.js'),
  },
  undo: {
    name: 'undo',
    about: "put back what the table's last load or sync changed",
    operand: { name: 'undoFile', syntax: '[file]', help: "an undo file (default: that of the table's last run)" },
    sharesConfig: true,
    examples: ['ddbload undo -t orders --dry-run', 'ddbload undo s3://backups/orders-undo.gz -t orders'],
    code: () => import('./undo/undo.js'),
    text: () => import('./undo/text.js'),
  },
  export: {
    name: 'export',
    about: "write a table's items to a file, to standard output or to S3",
    required: ['out'],
    examples: [
      'ddbload export -t orders --out s3://backups/orders.json.gz',
      'ddbload export -t orders --local-dir db --format csv --out -',
    ],
    code: () => import('./export/export.js'),
    text: () => import('./export/text.js'),
  },
  boost: {
    name: 'boost',
    about: 'raise the capacity for a job that runs elsewhere',
    operand: {
      name: 'wcu',
      syntax: '[wcu]',
      help: 'the write capacity of the table and of each global index; leave it out to raise only the reads',
    },
    required: ['for'],
    examples: ['ddbload boost 20000 -t orders --for 2h', 'ddbload boost 20000 -t orders --for 2h --index byCity=5000'],
    code: () => import('./boost/boost.js'),
  },
  restore: {
    name: 'restore',
    about: 'restore the capacity that ddbload has left raised',
    sharesConfig: true,
    examples: ['ddbload restore -t orders', 'ddbload restore --all --dry-run', 'ddbload restore --all --if-expired'],
    code: () => import('./restore/restore.js'),
    text: () => import('./restore/text.js'),
  },
  bench: {
    name: 'bench',
    about: 'measure the throughput and cost of several write capacities',
    required: ['steps'],
    examples: [
      'ddbload bench -t scratch --create-table --steps 500,1000,2000 --report bench.html',
      'ddbload bench -t scratch --local --steps 500,1000 --step-time 5s --like orders.csv',
    ],
    code: () => import('./bench/bench.js'),
    text: () => import('./bench/text.js'),
  },
  convert: {
    name: 'convert',
    about: "write validated DynamoDB JSON for AWS's own S3 importers",
    operand: INPUT,
    required: ['out'],
    worksOffline: true,
    examples: [
      'ddbload convert orders.csv -t orders --out s3://imports/orders/',
      'ddbload convert orders.csv --key id:S --out parts',
    ],
    code: () => import('./convert/convert.js'),
    text: () => import('./convert/text.js'),
  },
} satisfies Record<CommandName, Command>;
