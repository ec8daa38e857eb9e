import uPlot from 'uplot';
import 'uplot/dist/uPlot.min.css';
import { compact, time } from '../text/format.js';

const FONT = '11px Figtree, system-ui, sans-serif';

/** Lines over time, on a canvas that follows the size of its host and the colours of the theme. */
export class Plot {
  private readonly chart: uPlot;
  private readonly resizing: ResizeObserver;
  private window: [number, number] = [0, 1];

  constructor(
    private readonly host: HTMLElement,
    tones: string[],
    onPoint: (at: number | undefined) => void,
  ) {
    const axis = { stroke: () => this.colour('muted'), font: FONT, ticks: { show: false } };
    const options: uPlot.Options = {
      width: host.clientWidth,
      height: host.clientHeight,
      ms: 1,
      padding: [10, 24, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, points: { show: false } },
      scales: {
        x: { range: () => this.window },
        y: { range: (_chart, _min, max) => [0, Math.max(4, (max ?? 0) * 1.1)] },
      },
      axes: [
        {
          ...axis,
          size: 28,
          space: 90,
          grid: { show: false },
          values: (_chart, ticks) => ticks.map((at) => time(at).slice(-8)),
        },
        {
          ...axis,
          size: 48,
          grid: { stroke: () => this.colour('line'), width: 1 },
          values: (_chart, ticks) => ticks.map(compact),
        },
      ],
      series: [
        {},
        ...tones.map((tone, index) => ({
          stroke: () => this.colour(tone),
          fill: index === 0 ? () => this.colour(tone).replace(')', ', 0.09)') : undefined,
          width: 2,
          // Acks usually equal deliveries, and a solid line would hide the one below it.
          dash: index >= 2 ? [4 * devicePixelRatio, 4 * devicePixelRatio] : undefined,
          points: { show: false },
          paths: uPlot.paths.spline?.(),
        })),
      ],
      hooks: { setCursor: [({ cursor, data }) => onPoint(data[0][cursor.idx ?? -1])] },
    };
    this.chart = new uPlot(options, [[], ...tones.map(() => [])], host);
    this.resizing = new ResizeObserver(() =>
      this.chart.setSize({ width: host.clientWidth, height: host.clientHeight }),
    );
    this.resizing.observe(host);
  }

  draw(series: Map<number, number>[], span: number): void {
    const sampled = [...new Set(series.flatMap((values) => [...values.keys()]))].sort((a, b) => a - b);
    const end = sampled.at(-1) ?? Date.now();
    const times = sampled.length ? sampled : [end - span, end];
    this.window = [end - span, end];
    this.chart.setData([times, ...series.map((values) => times.map((at) => values.get(at) ?? 0))]);
  }

  destroy(): void {
    this.resizing.disconnect();
    this.chart.destroy();
  }

  /** A canvas cannot read CSS variables, so the browser resolves this one on the host. */
  private colour(name: string): string {
    this.host.style.color = `var(--${name})`;
    return getComputedStyle(this.host).color;
  }
}
