cp $(/sbin/ldconfig -p | grep -o '/.*libpocl.so.2$') copy.so
echo $PWD/copy.so >vendors/copy.icd
ln -s /usr/lib/*/pocl .
$TOOL list | grep -c duplicate
hold a type=cpu,index=free | cut -d - -f 1
hold b platform=pocl,index=free | cut -d - -f 1
try type=cpu,index=free
OCL_ICD_VENDORS=vendors/copy.icd try index=free
