/* What Windows has and Wine 8 lacks. Each library is built from this with its name defined. */

#include <windows.h>

#define EXPORT __declspec(dllexport)
#define FAILING(name) EXPORT void *name(void) { return 0; }

#ifdef icuuc /* Qt then has only its own encodings, which are all that the app asks of it */
EXPORT void *ucnv_open(const char *name, int *error) { *error = 4; return 0; }
FAILING(UCNV_FROM_U_CALLBACK_SUBSTITUTE) FAILING(UCNV_TO_U_CALLBACK_SUBSTITUTE)
FAILING(ucnv_close) FAILING(ucnv_reset) FAILING(ucnv_getMaxCharSize) FAILING(ucnv_getName)
FAILING(ucnv_getToUCallBack) FAILING(ucnv_getFromUCallBack)
FAILING(ucnv_setToUCallBack) FAILING(ucnv_setFromUCallBack)
FAILING(ucnv_cbToUWriteUChars) FAILING(ucnv_cbFromUWriteUChars)
FAILING(ucnv_toUnicode) FAILING(ucnv_fromUnicode)
FAILING(ucnv_toUCountPending) FAILING(ucnv_fromUCountPending)
FAILING(ucnv_getStandardName) FAILING(ucnv_getAvailableName) FAILING(ucnv_countAvailable)
#endif

#ifdef mscms /* the screen's colour profile, for Qt 6.12 */
FAILING(OpenColorProfileW) FAILING(CloseColorProfile)
FAILING(GetColorProfileFromHandle) FAILING(WcsCreateIccProfile)
#endif

#ifdef bcryptprimitives /* for calamine */
BOOLEAN NTAPI SystemFunction036(void *buffer, ULONG size); /* RtlGenRandom */
EXPORT BOOL ProcessPrng(void *buffer, SIZE_T size) { return SystemFunction036(buffer, size); }
#endif
