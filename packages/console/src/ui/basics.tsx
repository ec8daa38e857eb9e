import { CircleAlert, type IconNode, SearchX, Unplug } from 'lucide';
import { type ComponentChildren, h, type VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Polled } from '../api/poll.js';
import { href, listHref, useRoute } from '../state/route.js';
import { visible } from '../text/names.js';

export type Tone = 'exchange' | 'queue' | 'consumer' | 'good' | 'warn' | 'bad' | 'plain';

export interface Parent {
  children?: ComponentChildren;
}

export function Icon({ of }: { of: IconNode }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      {of.map(([tag, attributes]) => h(tag, attributes))}
    </svg>
  );
}

interface ButtonProps extends Parent {
  onClick: () => void;
  icon?: IconNode;
  kind?: 'primary' | 'danger' | 'quiet';
  /** The accessible name, for a button that shows only its icon. */
  label?: string;
  disabled?: boolean;
  /** Quick clicks all count. */
  repeats?: boolean;
}

export function Button({ icon, kind, label, children, onClick, repeats, ...rest }: ButtonProps): VNode {
  return (
    <button
      type="button"
      class={`button ${kind ?? ''} ${children ? '' : 'square'}`}
      aria-label={label}
      title={label}
      // After the first click of a double one, another row's button may be under the pointer.
      onClick={(event) => (event.detail < 2 || repeats) && onClick()}
      {...rest}
    >
      {icon && <Icon of={icon} />}
      {children}
    </button>
  );
}

export function LinkButton({ to, icon, children }: Parent & { to: string; icon?: IconNode }): VNode {
  return (
    <a class="button" href={to}>
      {icon && <Icon of={icon} />}
      {children}
    </a>
  );
}

export function Badge({ tone = 'plain', title, children }: Parent & { tone?: Tone; title?: string }): VNode {
  return (
    <span class={`badge tone-${tone}`} title={title}>
      {children}
    </span>
  );
}

interface PageProps extends Parent {
  title: string;
  /** The list that this page belongs to, as its label and path. */
  parent?: [string, string];
  lead?: ComponentChildren;
  actions?: ComponentChildren;
}

export function Page({ title, parent, lead, actions, children }: PageProps): VNode {
  useEffect(() => {
    document.title = `${title} · Springhare`;
  }, [title]);
  return (
    <>
      <header class="page-head">
        <div>
          {parent && (
            <a class="crumb" href={listHref(parent[1])}>
              {parent[0]}
            </a>
          )}
          <h1>{visible(title)}</h1>
          {lead && <div class="lead">{lead}</div>}
        </div>
        <div class="actions">{actions}</div>
      </header>
      {children}
    </>
  );
}

export function Card({
  title,
  actions,
  children,
}: Parent & { title?: ComponentChildren; actions?: ComponentChildren }): VNode {
  return (
    <section class="card">
      {title && (
        <header>
          <h2>{title}</h2>
          <div class="actions">{actions}</div>
        </header>
      )}
      {children}
    </section>
  );
}

export function Empty({
  icon,
  title,
  action,
  children,
}: Parent & { icon: IconNode; title: string; action?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <Icon of={icon} />
      <h3>{title}</h3>
      {children && <p>{children}</p>}
      {action}
    </div>
  );
}

export function Notice({ tone, icon = CircleAlert, children }: Parent & { tone: Tone; icon?: IconNode }): VNode {
  return (
    <div class={`notice tone-${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon of={icon} />
      <div>{children}</div>
    </div>
  );
}

/** Shows an answer, or why there is none yet. `missing` is the title for a 404. */
export function Loaded<T>({
  from,
  missing = 'Not found',
  children,
}: {
  from: Polled<T>;
  missing?: string;
  children: (data: T) => ComponentChildren;
}): VNode {
  const { data, error } = from;
  if (data !== undefined) return <>{children(data)}</>;
  if (!error) return <div class="loading" role="progressbar" aria-label="Loading" />;
  if (error.status === 0) return <Empty icon={Unplug} title="Waiting for the broker" />;
  if (error.status === 404)
    return (
      <Empty icon={SearchX} title={missing}>
        It may be gone, or the link may be for another broker or virtual host.
      </Empty>
    );
  return (
    <Empty
      icon={CircleAlert}
      title={error.status === 401 || error.status === 403 ? 'Not permitted' : 'The broker refused'}
    >
      {error.message}
    </Empty>
  );
}

/** Tabs whose choice is part of the address. Only the chosen one is mounted, so only it polls. */
export function Tabs({ tabs }: { tabs: { id: string; label: string; content: ComponentChildren }[] }): VNode {
  const { path, query } = useRoute();
  const chosen = tabs.find((tab) => tab.id === query.tab) ?? tabs[0];
  return (
    <>
      <nav class="tabs" aria-label="Sections">
        {tabs.map((tab, index) => (
          <a
            key={tab.id}
            href={href(path, { tab: index ? tab.id : undefined })}
            aria-current={tab === chosen && 'page'}
          >
            {tab.label}
          </a>
        ))}
      </nav>
      <div class="stack" key={chosen?.id}>
        {chosen?.content}
      </div>
    </>
  );
}
