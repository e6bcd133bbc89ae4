// Faults, shards and the files that a run writes.
import { ALL_COMMANDS, INPUT_COMMANDS, type OptionGroup, RAISING_COMMANDS, SENDING_COMMANDS } from '../spec.js';
import * as value from '../values.js';

export const FAULTS = {
  /** The file or `s3://` object that lists bad rows. With `false`, none is written. */
  rejects: {
    flags: '--rejects <file|s3://>',
    help: 'the file that lists the rejected rows',
    default: 'ddbload-rejects-*.ndjson',
    commands: [...INPUT_COMMANDS, 'undo'],
    parse: value.fileOrNone,
    changesItems: false,
    isPath: true,
  },
  /** The most rejected rows that the run goes on with. */
  maxErrors: {
    flags: '--max-errors <n|n%>',
    help: 'stop when more than this many rows are rejected',
    default: '100; no limit for check',
    commands: INPUT_COMMANDS,
    parse: value.limit,
    changesItems: false,
  },
  /** The most rows that may repeat the key of an earlier row. */
  maxDuplicates: {
    flags: '--max-duplicates <n|n%>',
    help: 'fail when more than this many rows repeat the key of an earlier row',
    commands: INPUT_COMMANDS,
    parse: value.limit,
    changesItems: false,
  },
  /** Goes on from where an earlier run of this job stopped. It is safe to pass always. */
  resume: {
    flags: '--resume',
    help: 'continue from the checkpoint of an earlier run, if there is one',
    commands: ['load'],
    parse: value.flag,
    changesItems: false,
  },
  /** The folder or `s3://` prefix for checkpoints, undo files and capacity records. */
  stateDir: {
    flags: '--state-dir <dir|s3://>',
    help: 'the folder for checkpoints, undo files and capacity records',
    default: 'ddbload in $XDG_STATE_HOME or ~/.local/state',
    commands: [...RAISING_COMMANDS, 'restore', 'export', 'check', 'verify'],
    parse: value.text,
    changesItems: false,
    isPath: true,
  },
  /** How long the run goes on while nothing succeeds, such as `90s`. */
  giveUpAfter: {
    flags: '--give-up-after <time>',
    help: 'stop when no request has succeeded for this long',
    default: '5m',
    commands: [...SENDING_COMMANDS, 'export'],
    parse: value.milliseconds,
    changesItems: false,
  },
} as const satisfies OptionGroup;

// Each shard has a checkpoint of its own, so `shard` is part of the job's name rather than of its options.
export const FLEET = {
  /** The part of the job that this run does, such as `0/4` or `auto/4`. */
  shard: {
    flags: '--shard <i/n|auto/n>',
    help: 'load only shard i of n, counted from 0; auto takes i from the environment',
    commands: ['load', 'check'],
    parse: value.shard,
    changesItems: false,
  },
  /** Whether shards divide the partition keys or the files between them. */
  shardBy: {
    flags: '--shard-by <key|file>',
    help: 'whether shards divide the partition keys or the files between them',
    default: 'key; file for a full table export or ddb://TABLE',
    commands: ['load', 'check'],
    parse: value.oneOf('key', 'file'),
    changesItems: true,
  },
} as const satisfies OptionGroup;

export const OUTPUT = {
  /** For `convert`, an empty folder or `s3://` prefix for the parts. For `export`, a file, or `-` for standard output. */
  out: {
    flags: '--out <path|s3://>',
    help: 'the folder that convert writes, or the file that export writes (a name that ends in .gz is compressed, and - is standard output)',
    commands: ['convert', 'export'],
    parse: value.text,
    changesItems: false,
    isPath: true,
  },
  /** The HTML file to write charts to. */
  report: {
    flags: '--report <file.html>',
    help: 'write an HTML report with charts, on disk or on S3',
    commands: ['load', 'check', 'bench'],
    parse: value.page,
    changesItems: false,
    isPath: true,
  },
  /** A JSON file of options. Options that are given directly win. */
  config: {
    flags: '--config <file>',
    help: 'read options from this JSON file; options on the command line override it',
    commands: ALL_COMMANDS,
    parse: value.text,
    changesItems: false,
  },
} as const satisfies OptionGroup;
