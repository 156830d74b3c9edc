/** A file that has this sentence was written by the command, which may therefore replace or delete it. */
export const WRITTEN_BY = 'Written by "rookery service install", which replaces this file when it is run again.';

/** Describes how one operating system runs a program for a user. */
export interface ServicePlatform {
  /** This is the path of the file that defines the service. */
  file: string;
  /** The system makes these links to the file when the service is switched on. */
  links: string[];
  /** Returns the file's text. `command` starts with the absolute path of a program. */
  define(command: string[]): string;
  /** These steps follow the writing of the file. Each is a shell command and what it does. */
  afterInstall: [command: string, purpose: string][];
  stopCommand: string;
}
