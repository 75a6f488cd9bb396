mkdir -p env/bin env/etc/OpenCL/vendors
mv vendors/own.icd env/etc/OpenCL/vendors
cp $SHOW env/bin/show
$TOOL run type=cpu -- $SHOW
$TOOL run --all type=cpu -- env/bin/show
PATH=$PWD/env/bin:$PATH $TOOL run fake -- show
export CONDA_PREFIX=$PWD/env
$TOOL run type=cpu -- $SHOW
$TOOL run type=gpu -- $SHOW
$TOOL run platform=host -- $SHOW
OCL_ICD_VENDORS=vendors $TOOL run type=cpu -- $SHOW
