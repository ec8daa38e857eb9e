import { Billing } from './billing.js';
import { Checkout } from './checkout.js';
import { PaymentProvider } from './payment-provider.js';
import { Warehouse } from './warehouse.js';

export const components = [Billing, Checkout, PaymentProvider, Warehouse];
