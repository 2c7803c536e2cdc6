C     Makes buffers from fixed-form source, then aborts.
      PROGRAM LEGACY
      INTEGER*8 CONTXT, GRID(2), FIELD
      CALL OCL_OPEN(CONTXT)
   10 CALL OCL_CREATE_READ_BUFFER(CONTXT,                               LEG00050
C     A comment between continuation lines.
     &     1000,
     1     GRID(2))
      CALL EXPECT(GRID(2), 'GRID(2)')
      CALL OCL_CREATE_WRITE_BUFFER(CONTXT, 2000, FIELD)
      CALL EXPECT(FIELD, 'FIELD')
      CALL ABORT
      END
