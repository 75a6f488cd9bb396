given() { ROCR_VISIBLE_DEVICES=$1 OCL_ICD_VENDORS=vendors/one.icd "${@:2}"; }
given 1 $PROBE find $FIRST find $SECOND
id=$(given 2 $PROBE identify-all '' | cut -d ' ' -f 2)
given 1 $PROBE find $id
OCL_ICD_VENDORS=vendors/fake.icd $PROBE find $id
for card in 0 1 2; do given $card hold job$card index=free >/dev/null; done
given 1 try index=free
OCL_ICD_VENDORS=vendors/fake.icd $TOOL run index=free -- $PROBE find '' describe 300 | grep -o '. of 4'
