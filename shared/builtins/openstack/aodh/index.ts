export { alarms as aodhTypes } from './rules.ts';
