import { describe, expect, test } from 'vitest';
import { ByteWindow } from '../../src/schedule/byte-window.js';
import { times } from '../support/random.js';

describe('through one queue, with each answer replaced at once', () => {
  function latencies(count: number, bytes: number, megabits: number, roundTripMs: (sent: number) => number) {
    const window = new ByteWindow();
    const inFlight: { sentAt: number; endsAt: number }[] = [];
    let [now, freeAt, sent] = [0, 0, 0];
    const all = times(count, () => {
      while (!window.isFull && inFlight.length < (now === 0 ? 4 : 1024)) {
        window.sent(bytes);
        freeAt = Math.max(now, freeAt) + bytes / (megabits * 125);
        inFlight.push({ sentAt: now, endsAt: freeAt + roundTripMs(sent++) });
      }
      const { sentAt, endsAt } = inFlight.shift()!;
      now = Math.max(now, endsAt);
      window.ended(bytes, now - sentAt);
      return now - sentAt;
    });
    return { most: Math.max(...all), shareUsed: (count * bytes) / (megabits * 125) / now, inFlight: inFlight.length };
  }

  test.each([
    [8000, 1, 80],
    [8000, 100, 80],
    [500_000, 10, 80],
    [500_000, 1000, 80],
    [8000, 1, 500],
    [8000, 5, 500],
    [500_000, 10, 500],
  ])(
    'requests of %i bytes fill %f Mbit/s with a round trip of %i ms, and none nears its timeout',
    (bytes, megabits, ms) => {
      const { most, shareUsed } = latencies(20_000, bytes, megabits, () => ms);
      expect(most).toBeLessThan(3000);
      expect(shareUsed).toBeGreaterThan(0.95);
    },
  );

  test('a service that becomes slower for good does not keep the window shut', () => {
    expect(latencies(20_000, 8000, 1000, (sent) => (sent < 3000 ? 10 : 2000)).inFlight).toBeGreaterThan(1000);
  });
});

describe('in rounds whose requests share the line equally and end together', () => {
  function rounds(bytes: number, megabits: number, roundTripMs: number) {
    const window = new ByteWindow();
    return times(12, (round) => {
      let requests = 0;
      for (; !window.isFull && requests < (round === 0 ? 4 : 1024); requests++) window.sent(bytes);
      const latencyMs = roundTripMs + (requests * bytes) / (megabits * 125);
      for (let i = 0; i < requests; i++) window.ended(bytes, latencyMs);
      return { requests, latencyMs };
    });
  }

  test.each([
    [500, [4, 21, 105, 525]],
    [40, [4, 21, 42, 84]],
  ])('the window opens on a wide line with a round trip of %i ms', (roundTripMs, expected) => {
    expect(
      rounds(6300, 1000, roundTripMs)
        .map(({ requests }) => requests)
        .slice(0, 4),
    ).toEqual(expected);
  });

  test.each([6300, 30_000, 130_000, 500_000])('no request of %i bytes nears its timeout', (bytes) => {
    const timeoutMs = 5000 + bytes / 50;
    for (const megabits of [5, 7, 10, 14, 20, 30, 50, 100]) {
      for (const roundTripMs of [40, 500]) {
        const slowest = Math.max(...rounds(bytes, megabits, roundTripMs).map(({ latencyMs }) => latencyMs));
        expect(slowest, `${megabits} Mbit/s, ${roundTripMs} ms`).toBeLessThan(0.7 * timeoutMs);
      }
    }
  });
});
