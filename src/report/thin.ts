import type { TimelinePoint } from './data.js';

/** Merges neighbours until at most `most` points remain. Rates are averaged, but p99 keeps its worst value. */
export function thin(timeline: TimelinePoint[], most: number): TimelinePoint[] {
  const span = Math.max(1, Math.ceil(timeline.length / most));
  return Array.from({ length: Math.ceil(timeline.length / span) }, (_, at) => {
    const points = timeline.slice(at * span, (at + 1) * span);
    const mean = (read: (point: TimelinePoint) => number | undefined) =>
      points.reduce((sum, point) => sum + (read(point) ?? 0), 0) / points.length;
    const last = points.at(-1)!;
    return {
      second: last.second,
      consumed: last.consumed.map((_, budget) => mean(({ consumed }) => consumed[budget])),
      provisioned: last.provisioned.map((_, budget) => mean(({ provisioned }) => provisioned[budget])),
      throttledShare: mean(({ throttledShare }) => throttledShare),
      latencyMs: {
        p50: mean(({ latencyMs }) => latencyMs.p50),
        p99: points.reduce((worst, { latencyMs }) => Math.max(worst, latencyMs.p99), 0),
      },
    };
  });
}
