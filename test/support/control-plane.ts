// A fake of DynamoDB's control plane and of Application Auto Scaling, for one table, with the service's delays.
import { createServer, type IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { serve } from './port.js';
import type { Json } from './wire.js';

export interface ControlPlaneOptions {
  name?: string;
  /** 0 is on-demand. */
  wcu?: number;
  /** WCU by index name. Each index has the string attribute of its own name as its key; the table has `id`. */
  indexes?: Record<string, number>;
  /** How long a change of capacity takes, and how much of that passes before it shows as UPDATING. */
  updateMs?: number;
  statusLagMs?: number;
  /** How long a change of tags takes to show, and how long it locks out the next. */
  tagLagMs?: number;
  tagLockMs?: number;
  /** How long auto scaling, unless held off, leaves a raise alone. */
  scaleInMs?: number;
  /** A loopback URL that gets all other operations. Without it, BatchWriteItem reports everything as written. */
  forwardTo?: string;
}

export const serviceError = (name: string, message: string, httpStatusCode = 400): Error =>
  Object.assign(new Error(message), { name, $metadata: { httpStatusCode } });

const later = (ms: number, act: () => void) => void setTimeout(act, ms).unref();

type Delays = Required<Pick<ControlPlaneOptions, 'updateMs' | 'statusLagMs' | 'scaleInMs'>>;

/** Auto scaling of the writes or of the reads. */
abstract class Scalable {
  scaling?: { min: number; max: number; scaleInSuspended: boolean; scheduleSuspended: boolean };
  /** Without a policy, a target acts only when its range is set. */
  hasPolicy = false;
  /** The scheduled actions by name. One that has run stays, as on AWS. */
  readonly actions = new Map<string, { dueAt: number; min: number; max: number }>();
  #isOutOfRange = false;

  /** `idleUnits` is what a policy scales in to. */
  constructor(
    private readonly idleUnits: number,
    protected readonly delays: Delays,
  ) {}

  abstract readonly busy: boolean;
  protected abstract get units(): number;
  protected abstract setUnlessRefused(units: number): void;

  /** Puts it under auto scaling that finds the table idle. */
  autoScale(min: number, max: number): void {
    this.scaling = { min, max, scaleInSuspended: false, scheduleSuspended: false };
    this.hasPolicy = true;
  }

  setRange(min: number, max: number): void {
    Object.assign(this.scaling!, { min, max });
    this.#isOutOfRange = true;
    this.followRange();
  }

  schedule(name: string, action: { dueAt: number; min: number; max: number }): void {
    this.actions.set(name, action);
    later(action.dueAt - Date.now(), () => {
      if (this.actions.get(name) === action && !this.scaling!.scheduleSuspended) this.setRange(action.min, action.max);
    });
  }

  /** A new range takes effect as soon as no update is under way. A policy scales in some time after each change. */
  followRange(): void {
    if (this.#isOutOfRange && !this.busy) {
      this.#isOutOfRange = false;
      this.scaleTo(this.units);
    }
    later(this.delays.scaleInMs, () => {
      if (this.hasPolicy && !this.scaling?.scaleInSuspended) this.scaleTo(this.idleUnits);
    });
  }

  /** Auto scaling's own update, kept inside its range. */
  scaleTo(wanted: number): void {
    const units = this.scaling && Math.min(this.scaling.max, Math.max(this.scaling.min, wanted));
    if (units) this.setUnlessRefused(units);
  }
}

class Reads extends Scalable {
  constructor(
    private readonly of: Throughput,
    delays: Delays,
  ) {
    super(of.rcu, delays);
  }

  get busy(): boolean {
    return this.of.busy;
  }

  protected get units(): number {
    return this.of.rcu;
  }

  protected setUnlessRefused(rcu: number): void {
    if (!this.of.refusalOf(this.of.wcu, rcu)) this.of.set(this.of.wcu, rcu);
  }
}

/** The capacity of the table or of one index, with the auto scaling of its writes. */
export class Throughput extends Scalable {
  rcu: number;
  readonly reads: Reads;
  status = 'ACTIVE';
  busy = false;
  decreasesToday = 0;
  lastDecrease?: number;
  lastIncrease?: number;
  /** Every WCU value that has been in force. */
  history: number[];
  /** On demand. */
  maximums?: { MaxWriteRequestUnits?: number; MaxReadRequestUnits?: number };
  warm = 4000;

  constructor(
    public wcu: number,
    delays: Delays,
  ) {
    super(wcu, delays);
    this.rcu = wcu && 50;
    this.reads = new Reads(this, delays);
    this.history = [wcu];
  }

  protected get units(): number {
    return this.wcu;
  }

  protected setUnlessRefused(wcu: number): void {
    if (!this.refusalOf(wcu, this.rcu)) this.set(wcu);
  }

  spendDecreases(): void {
    Object.assign(this, { decreasesToday: 4, lastDecrease: Date.now() });
  }

  /** What UpdateTable would refuse this change with. */
  refusalOf(wcu: number, rcu: number): Error | undefined {
    if (this.busy) return serviceError('ResourceInUseException', 'Table IOPS are currently being updated');
    if (wcu === this.wcu && rcu === this.rcu) return serviceError('ValidationException', 'Throughput will not change');
    const isSpent = this.decreasesToday >= 4 && Date.now() < this.lastDecrease! + 3_600_000;
    if (!isSpent || (wcu >= this.wcu && rcu >= this.rcu)) return undefined;
    return serviceError('LimitExceededException', 'Provisioned throughput decreases are limited');
  }

  /** Starts an update, as anyone might. */
  set(wcu: number, rcu = this.rcu): void {
    this.busy = true;
    const show = () => Object.assign(this, { status: 'UPDATING' });
    if (this.delays.statusLagMs) later(this.delays.statusLagMs, show);
    else show();
    later(this.delays.updateMs, () => {
      if (wcu < this.wcu || rcu < this.rcu) {
        this.decreasesToday++;
        this.lastDecrease = Date.now();
      }
      if (wcu > this.wcu || rcu > this.rcu) this.lastIncrease = Date.now();
      Object.assign(this, { wcu, rcu, status: 'ACTIVE', busy: false });
      this.history.push(wcu);
      this.followRange();
      this.reads.followRange();
    });
  }
}

export class ControlPlane {
  readonly name: string;
  readonly arn: string;
  readonly table: Throughput;
  readonly indexes: Record<string, Throughput>;
  readonly tags = new Map<string, string>();
  /** The name of every operation received, in order. */
  readonly calls: string[] = [];
  /** Operations to answer with AccessDeniedException. */
  denied: string[] = [];
  id = 'first-table';
  replicaRegions: string[] = [];
  /** What the account's other tables use of its 80,000 WCU. */
  wcuElsewhere = 0;
  /** Items that the built-in BatchWriteItem took. */
  written = 0;
  /** Set by `listen`. */
  url = '';
  #shownTags: [string, string][] = [];
  #tagsLockedUntil = 0;

  constructor(private readonly options: ControlPlaneOptions = {}) {
    const { name = 'items', wcu = 5, indexes = {}, updateMs = 100, statusLagMs = 0, scaleInMs = 500 } = options;
    const make = (units: number) => new Throughput(units, { updateMs, statusLagMs, scaleInMs });
    this.name = name;
    this.arn = `arn:aws:dynamodb:us-east-1:111122223333:table/${name}`;
    this.table = make(wcu);
    this.indexes = Object.fromEntries(Object.entries(indexes).map(([index, units]) => [index, make(units)]));
  }

  /** The table, then each index. */
  get all(): Throughput[] {
    return [this.table, ...Object.values(this.indexes)];
  }

  count(operation: string): number {
    return this.calls.filter((call) => call === operation).length;
  }

  /** Throws what the SDK would. Undefined for an operation that is to be forwarded. */
  answer(operation: string, input: Json): Json {
    this.calls.push(operation);
    if (this.denied.includes(operation)) throw serviceError('AccessDeniedException', `${operation} is not allowed`);
    const handle = this.#operations[operation];
    if (this.options.forwardTo && (operation === 'BatchWriteItem' || !handle)) return undefined;
    if (!handle) throw serviceError('UnknownOperationException', `There is no ${operation}`);
    return handle(input) ?? {};
  }

  /** Serves on loopback until the running test ends. */
  async listen(): Promise<this> {
    const server = createServer(async (request, response) => {
      const { status, body } = await this.#serve(request);
      response.writeHead(status, { 'content-type': 'application/x-amz-json-1.0' }).end(body);
    });
    this.url = `http://${await serve(server)}`;
    return this;
  }

  async #serve(request: IncomingMessage): Promise<{ status: number; body: string }> {
    try {
      const body = await buffer(request);
      const answer = this.answer(String(request.headers['x-amz-target']).split('.')[1]!, JSON.parse(String(body)));
      if (answer) return { status: 200, body: JSON.stringify(answer, datesAsSeconds) };
      const passed = Object.entries(request.headers).filter(([name]) =>
        /^(x-amz-|authorization|content-type)/.test(name),
      );
      const reply = await fetch(this.options.forwardTo!, {
        method: 'POST',
        headers: passed as [string, string][],
        body,
      });
      return { status: reply.status, body: await reply.text() };
    } catch (error) {
      const { name, message, $metadata } = error as Json;
      return { status: $metadata?.httpStatusCode ?? 500, body: JSON.stringify({ __type: `fake#${name}`, message }) };
    }
  }

  readonly #operations: Record<string, (input: Json) => Json> = {
    DescribeTable: ({ TableName }) => ({ Table: this.#describe(TableName) }),
    // Two pages. The first names a table that is gone by the time it is described.
    ListTables: ({ ExclusiveStartTableName }) =>
      ExclusiveStartTableName
        ? { TableNames: [this.name] }
        : { TableNames: ['deleted'], LastEvaluatedTableName: 'deleted' },
    DescribeLimits: () => ({
      TableMaxReadCapacityUnits: 40_000,
      TableMaxWriteCapacityUnits: 40_000,
      AccountMaxWriteCapacityUnits: 80_000,
    }),
    UpdateTable: (input) => this.#update(input),
    ListTagsOfResource: ({ NextToken = 0 }) => {
      const end = Number(NextToken) + 10;
      const Tags = this.#shownTags.slice(Number(NextToken), end).map(([Key, Value]) => ({ Key, Value }));
      return { Tags, NextToken: end < this.#shownTags.length ? String(end) : undefined };
    },
    TagResource: ({ Tags }) => {
      const fits = ({ Key, Value }: Json) => /^[\w +=.:/-]{1,128}$/.test(Key) && /^[\w +=.:/-]{0,256}$/.test(Value);
      const total = new Set([...this.tags.keys(), ...Tags.map(({ Key }: Json) => Key)]).size;
      if (!Tags.every(fits) || total > 50) throw serviceError('ValidationException', 'Bad tag, or too many');
      this.#changeTags(() => {
        for (const { Key, Value } of Tags) this.tags.set(Key, Value);
      });
    },
    UntagResource: ({ TagKeys }) =>
      this.#changeTags(() => {
        for (const key of TagKeys) this.tags.delete(key);
      }),
    DescribeScalableTargets: ({ ResourceIds }) => ({
      ScalableTargets: ResourceIds.flatMap((id: string) => this.#targets(id)),
    }),
    RegisterScalableTarget: ({ ResourceId, ScalableDimension, MinCapacity, MaxCapacity, SuspendedState = {} }) => {
      const throughput = this.#scaledAs(ResourceId, ScalableDimension);
      if (!throughput || !(MinCapacity <= MaxCapacity)) {
        throw serviceError('ValidationException', 'Not a range for a target');
      }
      throughput.scaling ??= { min: 0, max: 0, scaleInSuspended: false, scheduleSuspended: false };
      const { scaling } = throughput;
      scaling.scaleInSuspended = SuspendedState.DynamicScalingInSuspended ?? scaling.scaleInSuspended;
      scaling.scheduleSuspended = SuspendedState.ScheduledScalingSuspended ?? scaling.scheduleSuspended;
      throughput.setRange(MinCapacity, MaxCapacity);
    },
    DeregisterScalableTarget: ({ ResourceId, ScalableDimension }) => {
      const throughput = this.#registeredAs(ResourceId, ScalableDimension);
      Object.assign(throughput, { scaling: undefined, hasPolicy: false });
      throughput.actions.clear();
    },
    PutScheduledAction: ({ ResourceId, ScalableDimension, ScheduledActionName, Schedule, ScalableTargetAction }) => {
      const dueAt = Date.parse(`${/^at\(([\dT:-]{19})\)$/.exec(Schedule)?.[1]}Z`);
      if (!(dueAt > Date.now())) throw serviceError('ValidationException', 'Not a time in the future');
      const { MinCapacity: min, MaxCapacity: max } = ScalableTargetAction;
      this.#registeredAs(ResourceId, ScalableDimension).schedule(ScheduledActionName, { dueAt, min, max });
    },
    DeleteScheduledAction: ({ ResourceId, ScalableDimension, ScheduledActionName }) => {
      const wasThere = this.#registeredAs(ResourceId, ScalableDimension).actions.delete(ScheduledActionName);
      if (!wasThere) throw serviceError('ObjectNotFoundException', 'No such action');
    },
    BatchWriteItem: ({ RequestItems }) => {
      this.written += Object.values(RequestItems).flat().length;
      return { UnprocessedItems: {} };
    },
  };

  #describe(reference: string): Json {
    if (![this.name, this.arn].includes(reference)) throw serviceError('ResourceNotFoundException', 'No such table');
    const shape = (
      key: string,
      { wcu, rcu, decreasesToday, lastDecrease, lastIncrease, maximums, warm }: Throughput,
    ) => ({
      OnDemandThroughput: maximums,
      WarmThroughput: { WriteUnitsPerSecond: warm },
      KeySchema: [{ AttributeName: key, KeyType: 'HASH' }],
      ProvisionedThroughput: {
        WriteCapacityUnits: wcu,
        ReadCapacityUnits: rcu,
        NumberOfDecreasesToday: decreasesToday,
        LastDecreaseDateTime: lastDecrease && new Date(lastDecrease),
        LastIncreaseDateTime: lastIncrease && new Date(lastIncrease),
      },
    });
    return {
      ...shape('id', this.table),
      TableName: this.name,
      TableArn: this.arn,
      TableId: this.id,
      TableStatus: this.table.status,
      AttributeDefinitions: ['id', ...Object.keys(this.indexes)].map((AttributeName) => ({
        AttributeName,
        AttributeType: 'S',
      })),
      Replicas: this.replicaRegions.map((RegionName) => ({ RegionName })),
      GlobalSecondaryIndexes: Object.entries(this.indexes).map(([IndexName, index]) => ({
        ...shape(IndexName, index),
        IndexName,
        IndexStatus: index.status,
        Projection: { ProjectionType: 'ALL' },
      })),
    };
  }

  #update(input: Json): void {
    const { ProvisionedThroughput, GlobalSecondaryIndexUpdates = [] } = input;
    if (this.table.wcu === 0) {
      for (const update of [input, ...GlobalSecondaryIndexUpdates.map(({ Update }: Json) => Update)]) {
        const throughput = this.indexes[update.IndexName] ?? this.table;
        throughput.maximums = update.OnDemandThroughput ?? throughput.maximums;
        throughput.warm = update.WarmThroughput?.WriteUnitsPerSecond ?? throughput.warm;
      }
      return;
    }
    const wanted = new Map<Throughput, Json>(ProvisionedThroughput && [[this.table, ProvisionedThroughput]]);
    for (const { Update } of GlobalSecondaryIndexUpdates)
      wanted.set(this.indexes[Update.IndexName]!, Update.ProvisionedThroughput);
    const total = this.all.reduce((sum, each) => sum + (wanted.get(each)?.WriteCapacityUnits ?? each.wcu), 0);
    if (total + this.wcuElsewhere > 80_000) throw serviceError('LimitExceededException', 'Too much for the account');
    for (const [throughput, units] of wanted) {
      const refusal = throughput.refusalOf(units.WriteCapacityUnits, units.ReadCapacityUnits);
      if (refusal) throw refusal;
    }
    for (const [throughput, units] of wanted) throughput.set(units.WriteCapacityUnits, units.ReadCapacityUnits);
  }

  #changeTags(change: () => void): void {
    const { tagLagMs = 50, tagLockMs = 30 } = this.options;
    if (Date.now() < this.#tagsLockedUntil)
      throw serviceError('LimitExceededException', 'Table tags are being updated');
    this.#tagsLockedUntil = Date.now() + tagLockMs;
    change();
    const tags = [...this.tags];
    later(tagLagMs, () => {
      this.#shownTags = tags;
    });
  }

  #scaledAs(resourceId: string, dimension: string): Scalable | undefined {
    const [, , , index] = resourceId.split('/');
    const throughput = index ? this.indexes[index] : this.table;
    return dimension.includes('Read') ? throughput?.reads : throughput;
  }

  #registeredAs(resourceId: string, dimension: string): Scalable {
    const scalable = this.#scaledAs(resourceId, dimension);
    if (!scalable?.scaling) throw serviceError('ObjectNotFoundException', 'No such target');
    return scalable;
  }

  #targets(ResourceId: string): Json[] {
    return ['Write', 'Read'].flatMap((side) => {
      const ScalableDimension = `dynamodb:${ResourceId.includes('/index/') ? 'index' : 'table'}:${side}CapacityUnits`;
      const { scaling } = this.#scaledAs(ResourceId, ScalableDimension) ?? {};
      if (!scaling) return [];
      return {
        ServiceNamespace: 'dynamodb',
        ResourceId,
        ScalableDimension,
        MinCapacity: scaling.min,
        MaxCapacity: scaling.max,
        SuspendedState: {
          DynamicScalingInSuspended: scaling.scaleInSuspended,
          ScheduledScalingSuspended: scaling.scheduleSuspended,
        },
      };
    });
  }
}

function datesAsSeconds(this: Json, key: string, value: unknown): unknown {
  return this[key] instanceof Date ? this[key].getTime() / 1000 : value;
}
