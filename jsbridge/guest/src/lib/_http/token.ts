/** What HTTP takes as a method, a header's name or a part of a media type. */
export const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
