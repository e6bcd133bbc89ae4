// What the loader needs to know of a table, as plain data that can cross to a worker.
import type {
  GlobalSecondaryIndexDescription,
  KeySchemaElement,
  LocalSecondaryIndexDescription,
  TableDescription,
} from '@aws-sdk/client-dynamodb';

export type KeyType = 'S' | 'N' | 'B';

export interface KeyAttribute {
  name: string;
  type: KeyType;
  role: 'partition' | 'sort';
}

export interface IndexSchema {
  name: string;
  global: boolean;
  /** A global index may have several attributes in each role. */
  key: KeyAttribute[];
  /** The attributes held besides the keys. */
  projection: 'all' | string[];
}

export interface Schema {
  key: KeyAttribute[];
  indexes: IndexSchema[];
}

/** The throughput of the table (with its local indexes) or of one global index. */
export interface Capacity {
  /** Absent for the table itself. */
  index?: string;
  /** 0 on demand. */
  wcu: number;
  /** 0 on demand. */
  rcu: number;
  warmWrites: number;
  warmReads: number;
  /** The configured on-demand maximum. */
  maxWrites?: number;
  maxReads?: number;
  status: string;
  backfilling: boolean;
  decreasesToday: number;
  /** Epoch milliseconds. */
  lastDecrease?: number;
  lastIncrease?: number;
}

interface VectorIndex {
  name: string;
  /** The attribute that holds the vector. */
  attribute: string;
  dimensions: number;
  holdsWholeItems: boolean;
}

export interface Table extends Schema {
  name: string;
  arn: string;
  /** The name or ARN as the user gave it, for requests. */
  reference: string;
  /** Changes when the table is re-created. */
  id: string;
  onDemand: boolean;
  /** The table first, then each global index in the order of `indexes`. Unit counts everywhere use this order. */
  capacities: [Capacity, ...Capacity[]];
  /** The service refreshes this and `sizeBytes` about every six hours. */
  itemCount: number;
  sizeBytes: number;
  hasStream: boolean;
  replicaRegions: string[];
  /** Their writes are billed by the byte, apart from the capacities. */
  vectorIndexes: VectorIndex[];
  infrequentAccess: boolean;
}

/** What a new on-demand table sustains. */
export const NEW_TABLE_WARM = { writes: 4000, reads: 12_000 };

/** What one partition takes, in units a second. */
export const PARTITION_WCU = 1000;

export const READ_UNIT_BYTES = 4096;

export const readUnits = (size: number): number => Math.ceil(size / READ_UNIT_BYTES);

/** The write units a second that are certain on demand. */
export const assuredWrites = ({ warmWrites, maxWrites = warmWrites }: Capacity): number =>
  Math.min(warmWrites, maxWrites);

/** DynamoDB Local reports a capacity and enforces none. */
export const isEmulator = ({ arn }: Table): boolean => arn.includes(':ddblocal:');

export const capacityName = ({ index }: { index?: string }): string => (index ? `index ${index}` : 'table');

const configured = (maximum: number | undefined) => (maximum && maximum > 0 ? maximum : undefined);

function toCapacity(described: TableDescription & Omit<GlobalSecondaryIndexDescription, 'WarmThroughput'>): Capacity {
  const { ProvisionedThroughput: provisioned, WarmThroughput: warm, OnDemandThroughput: maximum } = described;
  return {
    index: described.IndexName,
    wcu: provisioned?.WriteCapacityUnits ?? 0,
    rcu: provisioned?.ReadCapacityUnits ?? 0,
    warmWrites: warm?.WriteUnitsPerSecond || NEW_TABLE_WARM.writes,
    warmReads: warm?.ReadUnitsPerSecond || NEW_TABLE_WARM.reads,
    maxWrites: configured(maximum?.MaxWriteRequestUnits),
    maxReads: configured(maximum?.MaxReadRequestUnits),
    status: described.IndexStatus ?? described.TableStatus ?? 'ACTIVE',
    backfilling: described.Backfilling ?? false,
    decreasesToday: provisioned?.NumberOfDecreasesToday ?? 0,
    lastDecrease: provisioned?.LastDecreaseDateTime?.getTime(),
    lastIncrease: provisioned?.LastIncreaseDateTime?.getTime(),
  };
}

export function toTable(described: TableDescription, reference: string): Table {
  const types = new Map(described.AttributeDefinitions?.map((each) => [each.AttributeName, each.AttributeType]));
  const toKey = (elements: KeySchemaElement[] = []): KeyAttribute[] =>
    elements.map(({ AttributeName: name = '', KeyType: role }) => ({
      name,
      type: types.get(name) ?? 'S',
      role: role === 'HASH' ? 'partition' : 'sort',
    }));
  const toIndex = (index: LocalSecondaryIndexDescription, global: boolean): IndexSchema => ({
    name: index.IndexName ?? '',
    global,
    key: toKey(index.KeySchema),
    projection: index.Projection?.ProjectionType === 'ALL' ? 'all' : (index.Projection?.NonKeyAttributes ?? []),
  });
  const { GlobalSecondaryIndexes: globals = [], LocalSecondaryIndexes: locals = [] } = described;
  const own = toCapacity(described);
  return {
    name: described.TableName ?? reference,
    arn: described.TableArn ?? '',
    reference,
    id: described.TableId ?? String(described.CreationDateTime?.getTime()),
    key: toKey(described.KeySchema),
    indexes: [...globals.map((index) => toIndex(index, true)), ...locals.map((index) => toIndex(index, false))],
    onDemand: described.BillingModeSummary?.BillingMode === 'PAY_PER_REQUEST' || own.wcu === 0,
    capacities: [own, ...globals.map(toCapacity)],
    itemCount: described.ItemCount ?? 0,
    sizeBytes: described.TableSizeBytes ?? 0,
    hasStream: described.StreamSpecification?.StreamEnabled ?? false,
    replicaRegions: described.Replicas?.map((replica) => replica.RegionName ?? '') ?? [],
    vectorIndexes: (described.VectorIndexes ?? []).map((index) => ({
      name: index.IndexName ?? '',
      attribute: index.VectorAttribute?.AttributeName ?? '',
      dimensions: index.Dimensions ?? 0,
      holdsWholeItems: index.Projection?.ProjectionType === 'ALL',
    })),
    infrequentAccess: described.TableClassSummary?.TableClass === 'STANDARD_INFREQUENT_ACCESS',
  };
}

/** Whether the table or an index has a provisioned write capacity or an on-demand maximum. */
export const hasConfiguredLimit = ({ capacities }: Table): boolean =>
  capacities.some(({ wcu, maxWrites }) => wcu > 0 || maxWrites !== undefined);
