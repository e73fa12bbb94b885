// The form of an object's key. It keeps a key inside its folder, and within the limits of S3 and of file names.
const MAX_KEY_LENGTH = 512;
const KEY = /^[\w-]{1,200}(?:\/[\w-]{1,200})*$/;
const PREFIX = /^(?:[\w-]{1,200}\/)*[\w-]{0,200}$/;

export function isObjectKey(key: string): boolean {
  return key.length <= MAX_KEY_LENGTH && KEY.test(key);
}

export function checkObjectKey(key: string): void {
  if (!isObjectKey(key)) throw new RangeError(`${JSON.stringify(key)} is not the key of an object`);
}

export function checkObjectPrefix(prefix: string): void {
  if (prefix.length > MAX_KEY_LENGTH || !PREFIX.test(prefix)) {
    throw new RangeError(`${JSON.stringify(prefix)} is not the start of an object's key`);
  }
}
