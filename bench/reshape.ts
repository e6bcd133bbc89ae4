import type { Row } from './rows.js';

/** The transform that the benchmarks time. It does what their templates do. */
export default function reshape({ customer, zip, ...row }: Row): Row {
  row.id = `ORDER#${row.id}`;
  row.owner = `CUST#${customer}`;
  row.place = `${row.city}#${String(zip).padStart(8, '0')}`;
  return row;
}
