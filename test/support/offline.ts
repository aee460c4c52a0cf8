import { isolateProcess } from '../../lib/local/environment.ts';

isolateProcess();
