rm vendors/own.icd
cc -Wall -Wextra -Werror -c $ROOT/tests/c/static_loader.c && ar rc libOpenCL.a static_loader.o
for library in so a; do
    cc -I$ROOT/include $ROOT/tests/c/probe.c $BUILT/libopencl_target.$library libOpenCL.a \
        -Wl,-rpath,$BUILT,--gc-sections -o program
    ./program all type=any context name=Own build kernel
done
