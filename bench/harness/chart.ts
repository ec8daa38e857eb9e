import { init } from 'echarts';
import type { Result } from './measure.js';
import { format } from './report.js';

type Side = Result['sides'][number];

const ROW_HEIGHT = 40;

/** The side that the ratio was taken against, or else the next. */
function rivalOf({ sides: [ours, ...others], ratio, better }: Result): Side | undefined {
  const ratioTo = (side: Side): number =>
    better === 'lower' ? side.median / (ours as Side).median : (ours as Side).median / side.median;
  return others.find((side) => ratioTo(side) === ratio) ?? others[0];
}

/** An SVG with two bars for each row. Each row has a scale of its own, since their units differ. */
export function chart(results: readonly Result[]): string {
  const rows = results.map((result) => ({ result, pair: [result.sides[0], rivalOf(result)] }));
  const series = (index: number, color: string): object => ({
    type: 'bar',
    color,
    barGap: '10%',
    barCategoryGap: '25%',
    data: rows.map(({ result, pair }) => {
      const side = pair[index];
      const longest = Math.max(...pair.map((each) => each?.median ?? 0));
      const formatter = side && `${format(side.median)} ${result.unit} · ${side.name}`;
      return side && { value: Math.max(side.median, 0) / longest, label: { show: true, position: 'right', formatter } };
    }),
  });
  const drawing = init(null, null, { renderer: 'svg', ssr: true, width: 1100, height: rows.length * ROW_HEIGHT + 20 });
  drawing.setOption({
    animation: false,
    backgroundColor: '#fff',
    textStyle: { fontFamily: 'sans-serif' },
    grid: { left: 400, right: 330, top: 10, bottom: 10 },
    xAxis: { show: false, max: 1 },
    yAxis: {
      type: 'category',
      inverse: true,
      data: results.map(({ name, better }) => (better === 'lower' ? `${name} (less is better)` : name)),
      axisLabel: { width: 330, overflow: 'break', interval: 0, color: '#222' },
    },
    series: [series(0, '#d9692a'), series(1, '#9aa5b1')],
  });
  const svg = drawing.renderToSVGString();
  drawing.dispose();
  return svg;
}
