import type { CommandName } from '../options/catalog.js';

export const COMMANDS: Record<CommandName, { about: string; examples: string[] }> = {
  load: {
    about: 'write the rows of CSV, JSON or Parquet files to a table',
    examples: [
      'ddbload load orders.csv -t orders --types qty=N,gift=BOOL',
      'ddbload load orders.csv -t orders --local --create-table --key id:S --wcu 500',
      "ddbload load 's3://dumps/orders/' -t orders --boost 10000 --resume",
      "ddbload load orders.csv -t app --set 'PK=CUST#{customer}' --set 'SK=ORDER#{id}'",
    ],
  },
  check: {
    about: 'read every row and write nothing: bad rows, hot keys, WCU, time and cost',
    examples: [
      'ddbload check orders.csv -t orders --finish-in 30m',
      'ddbload check orders.csv --key id:S --gsi byCity=city:S --report plan.html',
    ],
  },
  verify: {
    about: "read the input's keys back, and list missing and different items",
    examples: [
      'ddbload verify orders.csv -t orders --types qty=N,gift=BOOL',
      'ddbload verify --config nightly.json --sample 1%',
    ],
  },
  sync: {
    about: 'write only the rows that differ from the table',
    examples: [
      'ddbload sync feed.ndjson -t products --delete-missing --dry-run',
      "ddbload sync feed.ndjson -t app --delete-missing --scope 'PRODUCT#'",
    ],
  },
  boost: {
    about: 'raise write capacity for a job that runs elsewhere',
    examples: ['ddbload boost 20000 -t orders --for 2h', 'ddbload boost 20000 -t orders --for 2h --index byCity=5000'],
  },
  restore: {
    about: 'put raised capacity back',
    examples: ['ddbload restore -t orders', 'ddbload restore -t orders --if-expired'],
  },
  bench: {
    about: 'measure what each of several WCU settings delivers',
    examples: [
      'ddbload bench -t scratch --create-table --steps 500,1000,2000 --report bench.html',
      'ddbload bench -t scratch --local --steps 500,1000 --step-time 5s --like orders.csv',
    ],
  },
  convert: {
    about: "write validated DynamoDB JSON for AWS's own S3 importers",
    examples: [
      'ddbload convert orders.csv -t orders --out s3://imports/orders/',
      'ddbload convert orders.csv --key id:S --out parts',
    ],
  },
};
