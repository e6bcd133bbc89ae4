// Which process holds a lock or a lease, and whether it is known to have died.
import { execFileSync } from 'node:child_process';
import { hash } from 'node:crypto';
import { existsSync, readFileSync, readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { codeOf } from '../errors.js';

export interface Owner {
  /** A hash that is equal only where process ids mean the same. It gives no host name away. */
  machine: string;
  pid: number;
}

// Containers may share a host name and still number their processes apart.
const PID_NAMESPACE = '/proc/self/ns/pid';

export function thisProcess(): Owner {
  const namespace = existsSync(PID_NAMESPACE) ? readlinkSync(PID_NAMESPACE) : '';
  return {
    machine: hash('sha256', `${hostname()} ${namespace}`).slice(0, 12),
    pid: process.pid,
  };
}

/** False for a live process, and for any on another machine. */
export function isKnownDead({ machine, pid }: Owner): boolean {
  if (machine !== thisProcess().machine) return false;
  try {
    process.kill(pid, 0);
    // A killed process that nobody has reaped still answers.
    return existsSync(`/proc/${pid}/stat`) && /\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch (error) {
    return codeOf(error) !== 'EPERM';
  }
}

/** Names the moment when a process of this machine started. Undefined if the system does not tell. */
export function startOf(pid: number): string | undefined {
  try {
    if (process.platform !== 'linux') {
      const env = { PATH: process.env.PATH, LC_ALL: 'C', TZ: 'UTC' };
      return execFileSync('ps', ['-o', 'lstart=', '-p', `${pid}`], { env, stdio: 'pipe', encoding: 'utf8' }).trim();
    }
    // The process's name may hold spaces. The 20th field after it counts the ticks from boot to the start.
    const stat = readFileSync(`/proc/${pid}/stat`, 'utf8');
    const ticks = stat.slice(stat.lastIndexOf(') ') + 2).split(' ')[19];
    return `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()} ${ticks}`;
  } catch {
    return undefined;
  }
}
