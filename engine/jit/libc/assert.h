// Stands in for <assert.h> under NVRTC, which has assert and static_assert built in.
