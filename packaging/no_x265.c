/* Takes the place of x265, a GPL encoder that libheif is linked against. klgui only decodes.
   These are the two functions that libheif names, and the first answers that there is no encoder. */

#define JOINED(name, build) name##build
#define VERSIONED(name, build) JOINED(name, build)

const void *VERSIONED(x265_api_get_, BUILD)(int bit_depth) { return 0; }
void x265_cleanup(void) {}
