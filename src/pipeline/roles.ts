// Each worker compiles for itself whatever it runs often, which for a million rows costs a tenth of the load.
// So half of the workers encode and half talk to the service, unless one half cannot keep up.
import { sum } from '../util/numbers.js';

export type Role = 'encoding' | 'network';

/** A role falls to all workers once its own are this busy and the others are not, several looks in a row. */
const OVERLOAD = { own: 0.9, others: 0.65, looks: 2 };

export class Roles {
  readonly #shared = new Set<Role>();
  #overloaded: Role | undefined;
  #looks = 0;

  /** From now on every worker takes tasks of this role. */
  share(role: Role): void {
    this.#shared.add(role);
  }

  /** Those of the workers that take tasks of this role. */
  takers<Worker>(role: Role, workers: Worker[]): Worker[] {
    return this.#shared.has(role) ? workers : ownOf(role, workers);
  }

  /** Takes each worker's share of time spent busy since the last look. */
  look(utilizations: number[]): void {
    const meanOf = (role: Role) => sum(ownOf(role, utilizations)) / ownOf(role, utilizations).length;
    const isOverloaded = (own: Role, others: Role) => meanOf(own) > OVERLOAD.own && meanOf(others) < OVERLOAD.others;
    let role: Role | undefined;
    if (isOverloaded('encoding', 'network')) role = 'encoding';
    if (isOverloaded('network', 'encoding')) role = 'network';
    this.#looks = role === this.#overloaded ? this.#looks + 1 : 1;
    this.#overloaded = role;
    if (role && this.#looks >= OVERLOAD.looks) this.share(role);
  }
}

/** The middle one of an odd number has both roles. */
function ownOf<Worker>(role: Role, workers: Worker[]): Worker[] {
  const half = Math.ceil(workers.length / 2);
  return role === 'network' ? workers.slice(0, half) : workers.slice(-half);
}
