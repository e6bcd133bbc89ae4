// What the AWS CLI takes from a profile, and the SDK for JavaScript does not.
import { openSync, writeSync } from 'node:fs';
import { DdbloadError } from '../errors.js';
import commonJs from '../util/commonjs.cjs';
import { quoted } from '../util/text.js';

const { parseKnownFiles } = commonJs.awsConfigFiles();

const MFA_PATIENCE_MS = 120_000;
const TERMINAL = process.platform === 'win32' ? '\\\\.\\CONIN$' : '/dev/tty';

interface Profile {
  /** Undefined if the user named none, which lets keys in the environment come first. */
  name?: string;
  caBundle?: string;
  /** Whether it, or a profile that it takes its source credentials from, has `mfa_serial`. */
  needsMfa: boolean;
}

export async function readProfile(option: string | undefined): Promise<Profile> {
  const { AWS_PROFILE, AWS_DEFAULT_PROFILE } = process.env;
  const name = option ?? (AWS_PROFILE || AWS_DEFAULT_PROFILE || undefined);
  const sections = await parseKnownFiles({ ignoreCache: true });
  if (name !== undefined && name !== 'default' && !Object.hasOwn(sections, name)) {
    const known = Object.keys(sections).filter((section) => !/^(sso-session|services)\./.test(section));
    const variable = AWS_PROFILE ? 'AWS_PROFILE' : 'AWS_DEFAULT_PROFILE';
    const remedy = known.length > 0 ? `The profiles are: ${known.join(', ')}` : 'Add it with `aws configure`';
    const message = `There is no AWS profile ${quoted(name)}, which ${option ? '--profile' : variable} names. ${remedy}.`;
    throw new DdbloadError('usage', message);
  }
  const first = name ?? 'default';
  // A set visits what is added to it meanwhile, and ends at a circle.
  const chain = new Set([first]);
  for (const link of chain) chain.add(sections[link]?.source_profile ?? link);
  return {
    name,
    caBundle: sections[first]?.ca_bundle,
    needsMfa: [...chain].some((link) => sections[link]?.mfa_serial),
  };
}

/** Asks at the terminal itself, as the AWS CLI does, since standard input may be carrying the rows. */
export async function askForMfaCode(device: string, profile = 'default'): Promise<string> {
  const [{ ReadStream }, { createInterface }] = await Promise.all([import('node:tty'), import('node:readline')]);
  const refusal = (cause: string) =>
    new DdbloadError(
      'access',
      `Profile ${profile} needs an MFA code (mfa_serial), and ${cause}. Run at a terminal, or use the keys that ` +
        `\`aws configure export-credentials --profile ${profile} --format env\` prints in place of the profile.`,
    );
  let terminal: number;
  try {
    terminal = openSync(TERMINAL, 'r+');
  } catch {
    throw refusal('there is no terminal to ask at');
  }
  writeSync(process.platform === 'win32' ? process.stderr.fd : terminal, `\nEnter the MFA code for ${device}: `);
  const input = new ReadStream(terminal);
  try {
    for await (const line of createInterface({ input, signal: AbortSignal.timeout(MFA_PATIENCE_MS) })) {
      if (line.trim()) return line.trim();
    }
    throw refusal('none was entered');
  } finally {
    input.destroy();
  }
}
