import { Maximize, Minus, Plus } from 'lucide';
import type { TargetedPointerEvent, TargetedWheelEvent, VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Button, type Parent } from '../ui/basics.js';

const SMALLEST_READABLE = 0.65;

/** The corner of a large drawing may be bare, which would look like an empty page. */
function revealSomeNode(scroller: HTMLElement): void {
  const view = scroller.getBoundingClientRect();
  const boxes = [...scroller.querySelectorAll('.node')].map((node) => node.getBoundingClientRect());
  if (
    boxes.some(
      (box) => box.right > view.left && box.left < view.right && box.bottom > view.top && box.top < view.bottom,
    )
  )
    return;
  const [first] = boxes.sort((a, b) => a.left - b.left || a.top - b.top);
  if (first) scroller.scrollBy(first.left - view.left - first.height, first.top - view.top - view.height / 2);
}

/** Scrolls, drags and zooms a drawing of a known size. It starts as small as it must be to fit, while still legible. */
export function Viewport({ width, height, children }: Parent & { width: number; height: number }): VNode {
  const scroller = useRef<HTMLDivElement>(null);
  const [room, setRoom] = useState({ width, height });
  const [chosenScale, setChosenScale] = useState<number>();
  const whole = Math.min(1, room.width / width, room.height / height);
  const scale =
    chosenScale ?? (whole >= SMALLEST_READABLE ? whole : Math.max(SMALLEST_READABLE, Math.min(1, room.width / width)));
  const drawnScale = useRef(scale);

  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    const measure = (): void => setRoom({ width: element.offsetWidth - 16, height: element.offsetHeight });
    const observer = new ResizeObserver(measure);
    measure();
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    const element = scroller.current as HTMLElement;
    const growth = scale / drawnScale.current - 1;
    drawnScale.current = scale;
    if (chosenScale)
      element.scrollBy((element.scrollLeft + room.width / 2) * growth, (element.scrollTop + room.height / 2) * growth);
  }, [scale]);

  useEffect(() => revealSomeNode(scroller.current as HTMLElement), [width, height, room]);

  const zoom = (factor: number): void => setChosenScale(Math.min(2, Math.max(Math.min(whole, 0.3), scale * factor)));
  const onWheel = (event: TargetedWheelEvent<HTMLElement>): void => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(event.deltaY < 0 ? 1.1 : 1 / 1.1);
  };
  const drag = (event: TargetedPointerEvent<HTMLElement>): void => {
    if (event.pointerType === 'mouse' && event.buttons === 1)
      scroller.current?.scrollBy(-event.movementX, -event.movementY);
  };
  return (
    <div class="viewport" style={{ '--drawing-height': `${height}px` }}>
      <div class="scroller" ref={scroller} onWheel={onWheel}>
        <div class="sheet" onPointerMove={drag}>
          <div style={{ width: `${Math.floor(width * scale)}px`, height: `${Math.floor(height * scale)}px` }}>
            <div class="drawing" style={{ width: `${width}px`, height: `${height}px`, scale: String(scale) }}>
              {children}
            </div>
          </div>
        </div>
      </div>
      <div class="zoom">
        <Button icon={Minus} label="Zoom out" repeats onClick={() => zoom(0.8)} />
        <Button icon={Plus} label="Zoom in" repeats onClick={() => zoom(1.25)} />
        <Button icon={Maximize} label="Fit the whole graph" onClick={() => setChosenScale(whole)} />
      </div>
    </div>
  );
}
