import { stringifyExactJson } from '#conventions';
import { visible } from './names.js';

const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const fine = new Intl.NumberFormat('en', { maximumFractionDigits: 1 });
const short = new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
const clock = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });
const calendar = new Intl.DateTimeFormat('en-GB', { dateStyle: 'medium', timeStyle: 'medium' });

export function count(value = 0): string {
  return whole.format(value);
}

export function compact(value: number): string {
  return short.format(value);
}

export function rate(value = 0): string {
  return `${(value < 100 ? fine : whole).format(value)}/s`;
}

export function plural(amount: number, noun: string): string {
  return `${count(amount)} ${noun}${amount === 1 ? '' : 's'}`;
}

export function bytes(value = 0): string {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, value)) / 10));
  return `${fine.format(value / 1024 ** power)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB'][power]}`;
}

/** The two largest units: `29 min 58 s`. */
export function duration(milliseconds: number): string {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  const units: [number, string][] = [
    [Math.floor(seconds / 86_400), 'd'],
    [Math.floor(seconds / 3600) % 24, 'h'],
    [Math.floor(seconds / 60) % 60, 'min'],
    [seconds % 60, 's'],
  ];
  const first = units.findIndex(([amount]) => amount > 0);
  const shown = first < 0 ? units.slice(-1) : units.slice(first, first + 2).filter(([amount]) => amount > 0);
  return shown.map((unit) => unit.join(' ')).join(' ');
}

/** The time of day, with the date unless it is today. */
export function time(at: number): string {
  const date = new Date(at);
  if (Number.isNaN(date.getTime())) return 'never';
  return (date.toDateString() === new Date().toDateString() ? clock : calendar).format(date);
}

export function exchangeName(name: string): string {
  return name === '' || name === 'amq.default' ? '(default)' : visible(name);
}

export function exchangeType(type: string): string {
  return type === 'x-delayed-message' ? 'delayed' : type;
}

export function fieldValue(value: unknown): string {
  return typeof value === 'string' ? value : stringifyExactJson(value);
}
