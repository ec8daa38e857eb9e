import { render } from 'preact';
import { App } from './shell/app.js';
import './styles/index.css';

render(<App />, document.getElementById('app') as HTMLElement);
