#!/usr/bin/env node
import { main } from '../dist/src/cli/main.js';

// An exit of its own, since standard input may still be open.
process.exit(await main(process.argv.slice(2)));
