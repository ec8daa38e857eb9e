import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { logIn, sessionExpired } from '../api/client.js';
import { Notice } from '../ui/basics.js';
import { Input, useSubmit } from '../ui/form.js';
import { Brand } from './sidebar.js';

export function Login(): VNode {
  const { onSubmit, busy, error } = useSubmit((values) => logIn(values.text('username'), values.text('password')));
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
        {sessionExpired.value && !error && (
          <Notice tone="warn">Your session has ended, as it does when the broker restarts.</Notice>
        )}
        <Input label="Username" name="username" autocomplete="username" required />
        <Input label="Password" name="password" type="password" autocomplete="current-password" required />
        {error && <Notice tone="bad">Could not log in: {error}</Notice>}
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
