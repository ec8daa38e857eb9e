import type { VNode } from 'preact';
import { hasTag } from '../../api/client.js';
import { Page, Tabs } from '../../ui/basics.js';
import { Definitions } from './definitions.js';
import { Permissions } from './permissions.js';
import { Policies } from './policies.js';
import { Users } from './users.js';
import { Vhosts } from './vhosts.js';

export function AdminPage({ vhost }: { vhost: string }): VNode {
  const policies = { id: 'policies', label: 'Policies', content: <Policies vhost={vhost} /> };
  const everything = [
    { id: 'users', label: 'Users', content: <Users /> },
    { id: 'permissions', label: 'Permissions', content: <Permissions vhost={vhost} /> },
    { id: 'vhosts', label: 'Virtual hosts', content: <Vhosts /> },
    policies,
    { id: 'definitions', label: 'Definitions', content: <Definitions vhost={vhost} /> },
  ];
  const isAdministrator = hasTag('administrator');
  return (
    <Page
      title="Admin"
      lead={!isAdministrator && 'Users, permissions, virtual hosts and definitions need the administrator tag.'}
    >
      <Tabs tabs={isAdministrator ? everything : [policies]} />
    </Page>
  );
}
