import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { logIn, sessionEnd } from '../api/client.js';
import { useStore } from '../state/store.js';
import { Notice } from '../ui/basics.js';
import { Input, useSubmit } from '../ui/form.js';
import { Brand } from './sidebar.js';

export function Login(): VNode {
  const { onSubmit, busy, error } = useSubmit((values) => logIn(values.text('username'), values.text('password')));
  const whyEnded = useStore(sessionEnd);
  useEffect(() => {
    document.title = 'Log in · Springhare';
    document.querySelector('input')?.focus();
  }, []);
  return (
    <main class="login">
      <form class="card" onSubmit={onSubmit}>
        <h1>
          <Brand />
        </h1>
        {whyEnded && !error && <Notice tone="warn">Your session has ended. {whyEnded}</Notice>}
        <Input label="Username" name="username" autocomplete="username" required />
        <Input label="Password" name="password" type="password" autocomplete="current-password" required />
        {error && <Notice tone="bad">Could not log in. {error}</Notice>}
        <button type="submit" class="button primary" aria-busy={busy}>
          Log in
        </button>
        <small class="muted">
          A new broker has the user <code>guest</code> with the password <code>guest</code>.
        </small>
      </form>
    </main>
  );
}
